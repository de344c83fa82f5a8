-- +goose Up
-- An organization with no row keeps everything.
CREATE TABLE retention_settings (
    org_id TEXT PRIMARY KEY REFERENCES organizations (id),
    days   BIGINT NOT NULL
);

-- How far the purge of one product has come. The row outlasts the setting, because purged time is never reopened.
CREATE TABLE retention_purges (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    product       TEXT NOT NULL,
    purged_before BIGINT,          -- a quarter hour, which only moves forward; null until the first purge begins
    first_at      BIGINT,          -- of the first run or job that there ever was
    position      TEXT NOT NULL,   -- JSON: where the unfinished purge goes on, or null
    deleted       BIGINT NOT NULL, -- sandboxes or jobs, ever
    hold          TEXT NOT NULL,   -- JSON: what keeps purged_before from moving on, or null
    PRIMARY KEY (org_id, product)
);

-- What purged_before was when the sandbox was first seen. An earlier event may be one that was purged under the same id.
ALTER TABLE sandbox_ids ADD COLUMN purged_before BIGINT NOT NULL DEFAULT 0;

-- When a purge first found the run with neither a job nor a decision. Such a run has no other time to go by.
ALTER TABLE ci_runs ADD COLUMN empty_since BIGINT;

-- What purged jobs added to reports, by the quarter hour in which they counted.
CREATE TABLE ci_purged_sums (
    org_id    TEXT NOT NULL,
    start_at  BIGINT NOT NULL,
    provider  TEXT NOT NULL,
    jobs      BIGINT NOT NULL,
    routed    BIGINT NOT NULL,
    unpriced  BIGINT NOT NULL,
    estimated BIGINT NOT NULL,
    run_ms    BIGINT NOT NULL,
    cost      BIGINT NOT NULL,
    saved     BIGINT NOT NULL,
    overhead  BIGINT NOT NULL,
    billed_ms BIGINT NOT NULL,
    finished  BIGINT NOT NULL,
    failed    BIGINT NOT NULL,
    PRIMARY KEY (org_id, start_at, provider)
) WITHOUT ROWID;

-- The last few purged successes of each job on each runner. A job that has long been moved still has its saving measured by them.
CREATE TABLE ci_purged_successes (
    org_id        TEXT NOT NULL,
    repository    TEXT NOT NULL,
    job_id        TEXT NOT NULL,
    name          TEXT NOT NULL,
    runner        TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    workflow_name TEXT NOT NULL,
    completed_at  BIGINT NOT NULL,
    run_ms        BIGINT NOT NULL,
    PRIMARY KEY (org_id, repository, job_id)
);
CREATE INDEX ci_purged_successes_by_job ON ci_purged_successes (org_id, repository, name, runner);
