-- +goose Up

-- A level is a repository and a workflow_path; both are empty for the organization.

CREATE TABLE ci_settings (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    settings      TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, repository, workflow_path)
);

CREATE TABLE ci_labels (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    label         TEXT NOT NULL,
    enabled       BOOLEAN NOT NULL,
    PRIMARY KEY (org_id, repository, workflow_path, label)
);

CREATE TABLE ci_providers (
    org_id   TEXT NOT NULL REFERENCES organizations (id),
    provider TEXT NOT NULL,
    settings TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, provider)
);

CREATE TABLE ci_own_runners (
    org_id TEXT NOT NULL REFERENCES organizations (id),
    label  TEXT NOT NULL,
    runner TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, label)
);

CREATE TABLE ci_suggestions (
    org_id       TEXT NOT NULL REFERENCES organizations (id),
    provider     TEXT NOT NULL,
    suggested_by TEXT NOT NULL,
    suggested_at BIGINT NOT NULL,
    note         TEXT NOT NULL,
    PRIMARY KEY (org_id, provider, suggested_by)
);

CREATE TABLE ci_webhooks (
    org_id       TEXT PRIMARY KEY REFERENCES organizations (id),
    secret       TEXT NOT NULL, -- as given, since checking a signature needs it
    last_event   TEXT NOT NULL,
    delivered_at BIGINT,
    reported_at  BIGINT
);

-- The tables below are written by every request or report, so they do without foreign keys.

CREATE TABLE ci_seen_levels (
    org_id        TEXT NOT NULL,
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    public        BOOLEAN NOT NULL, -- read from the repository's own row
    PRIMARY KEY (org_id, repository, workflow_path)
);

CREATE TABLE ci_seen_labels (
    org_id     TEXT NOT NULL,
    label      TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    passed_at  BIGINT NOT NULL, -- 0 until a job succeeds
    PRIMARY KEY (org_id, label)
);

CREATE TABLE ci_runs (
    org_id        TEXT NOT NULL,
    repository    TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    ended_attempt BIGINT NOT NULL,
    PRIMARY KEY (org_id, repository, run_id)
);

CREATE TABLE ci_decisions (
    org_id        TEXT NOT NULL,
    id            TEXT NOT NULL,
    decided_at    BIGINT NOT NULL,
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    run_id        TEXT NOT NULL,
    decision      TEXT NOT NULL,  -- JSON
    candidates    BYTEA NOT NULL, -- gzipped JSON: a list for each job, then one for the default
    PRIMARY KEY (org_id, id)
);
CREATE INDEX ci_decisions_by_time ON ci_decisions (org_id, decided_at, id);
CREATE INDEX ci_decisions_by_repository ON ci_decisions (org_id, repository, decided_at, id, workflow_path);
CREATE INDEX ci_decisions_by_run ON ci_decisions (org_id, repository, run_id);

-- Reported jobs, and placements that stand for jobs until one is reported (stage 0).
CREATE TABLE ci_jobs (
    org_id         TEXT NOT NULL,
    repository     TEXT NOT NULL,
    run_id         TEXT NOT NULL,
    id             TEXT NOT NULL,
    github_id      BIGINT NOT NULL,
    attempt        BIGINT NOT NULL,
    name           TEXT NOT NULL,
    label          TEXT NOT NULL,
    stage          BIGINT NOT NULL,
    gated          BOOLEAN NOT NULL,
    had_runner     BOOLEAN NOT NULL,
    public         BOOLEAN NOT NULL,
    conclusion     TEXT NOT NULL,
    created_at     BIGINT,
    started_at     BIGINT,
    completed_at   BIGINT,
    workflow_path  TEXT NOT NULL,
    workflow_name  TEXT NOT NULL,
    job_key        TEXT NOT NULL,
    provider       TEXT NOT NULL,
    runner         TEXT NOT NULL,
    counted_at     BIGINT NOT NULL,
    is_repeat      BOOLEAN NOT NULL,
    decision_id    TEXT NOT NULL,
    default_runner TEXT NOT NULL,
    routed_at      BIGINT,
    moved          BIGINT NOT NULL,
    holds          BIGINT NOT NULL,
    waiting_since  BIGINT,
    provisional    BOOLEAN NOT NULL,
    jobs           BIGINT NOT NULL,
    routed         BIGINT NOT NULL,
    unpriced       BIGINT NOT NULL,
    run_ms         BIGINT NOT NULL,
    cost           BIGINT NOT NULL,
    saved          BIGINT NOT NULL,
    overhead       BIGINT NOT NULL,
    wait_ms        BIGINT,
    PRIMARY KEY (org_id, repository, run_id, id)
);
CREATE INDEX ci_jobs_by_time ON ci_jobs (org_id, counted_at);
CREATE INDEX ci_jobs_moved ON ci_jobs (org_id, routed_at, provider, moved, holds) WHERE routed_at IS NOT NULL;
CREATE INDEX ci_jobs_waiting ON ci_jobs (org_id, waiting_since, provider) WHERE waiting_since IS NOT NULL;
CREATE INDEX ci_jobs_waits ON ci_jobs (org_id, runner, counted_at, wait_ms) WHERE wait_ms IS NOT NULL;
CREATE INDEX ci_jobs_provisional ON ci_jobs (org_id, repository, job_key, workflow_path, default_runner, counted_at) WHERE provisional;

CREATE TABLE ci_histories (
    org_id         TEXT NOT NULL,
    repository     TEXT NOT NULL,
    job_key        TEXT NOT NULL,
    workflow       TEXT NOT NULL,
    history        TEXT NOT NULL, -- JSON
    troubled_until BIGINT,
    PRIMARY KEY (org_id, repository, job_key, workflow)
);
CREATE INDEX ci_histories_troubled ON ci_histories (org_id, troubled_until) WHERE troubled_until IS NOT NULL;

-- The sums of ci_jobs for each UTC day.
CREATE TABLE ci_job_sums (
    org_id        TEXT NOT NULL,
    start_at      BIGINT NOT NULL,
    provider      TEXT NOT NULL,
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    workflow_name TEXT NOT NULL,
    job_key       TEXT NOT NULL,
    jobs          BIGINT NOT NULL,
    routed        BIGINT NOT NULL,
    unpriced      BIGINT NOT NULL,
    run_ms        BIGINT NOT NULL,
    cost          BIGINT NOT NULL,
    saved         BIGINT NOT NULL,
    overhead      BIGINT NOT NULL,
    PRIMARY KEY (org_id, start_at, provider, repository, workflow_path, workflow_name, job_key)
) WITHOUT ROWID;

-- The sums of ci_jobs for each UTC day and each quarter of an hour, at one of which every zone's day begins.
CREATE TABLE ci_provider_sums (
    org_id   TEXT NOT NULL,
    span_ms  BIGINT NOT NULL,
    start_at BIGINT NOT NULL,
    provider TEXT NOT NULL,
    cost     BIGINT NOT NULL, -- of the jobs that started in the span; kept for quarters only
    spend    BIGINT NOT NULL, -- of the jobs that were moved in the span
    PRIMARY KEY (org_id, span_ms, start_at, provider)
) WITHOUT ROWID;
