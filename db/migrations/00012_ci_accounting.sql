-- +goose Up

-- Every job that is already stored is legacy: once finished, it keeps the figures that it was recorded with.
ALTER TABLE ci_jobs ADD COLUMN legacy BOOLEAN NOT NULL DEFAULT TRUE;
ALTER TABLE ci_jobs ADD COLUMN runner_name TEXT NOT NULL DEFAULT '';
ALTER TABLE ci_jobs ADD COLUMN routing_job BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE ci_jobs ADD COLUMN baselines TEXT NOT NULL DEFAULT 'null'; -- JSON
ALTER TABLE ci_jobs ADD COLUMN reserved BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ci_jobs ADD COLUMN estimated BIGINT NOT NULL DEFAULT 0;
UPDATE ci_jobs SET estimated = jobs WHERE stage < 3 AND jobs > 0;

ALTER TABLE ci_job_sums ADD COLUMN estimated BIGINT NOT NULL DEFAULT 0;
INSERT INTO ci_job_sums
SELECT org_id, counted_at / 86400000 * 86400000, provider, repository, workflow_path,
    CASE WHEN workflow_path = '' THEN workflow_name ELSE '' END, job_key, 0, 0, 0, 0, 0, 0, 0, sum(estimated)
FROM ci_jobs WHERE estimated > 0 GROUP BY 1, 2, 3, 4, 5, 6, 7
ON CONFLICT (org_id, start_at, provider, repository, workflow_path, workflow_name, job_key) DO UPDATE SET estimated = excluded.estimated;

-- The latest results of one job on one runner. The workflow is its path or, where that is unknown, its name.
CREATE TABLE ci_job_histories (
    org_id        TEXT NOT NULL,
    repository    TEXT NOT NULL,
    workflow      TEXT NOT NULL,
    name          TEXT NOT NULL,
    runner        TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    workflow_name TEXT NOT NULL,
    provider      TEXT NOT NULL,
    results       TEXT NOT NULL, -- JSON
    fit           TEXT NOT NULL, -- JSON
    updated_at    BIGINT NOT NULL,
    needs_review  BOOLEAN NOT NULL,
    PRIMARY KEY (org_id, repository, workflow, name, runner)
);

-- When a provider last started a job in a repository.
CREATE TABLE ci_provider_starts (
    org_id     TEXT NOT NULL,
    repository TEXT NOT NULL, -- empty for any repository
    provider   TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, repository, provider)
);

-- When a provider that was too slow for a job was last given another try.
CREATE TABLE ci_trials (
    org_id        TEXT NOT NULL,
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    job_key       TEXT NOT NULL,
    provider      TEXT NOT NULL,
    tried_at      BIGINT NOT NULL,
    PRIMARY KEY (org_id, repository, workflow_path, job_key, provider)
);

CREATE TABLE ci_pins (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    job_key       TEXT NOT NULL,
    PRIMARY KEY (org_id, repository, workflow_path, job_key)
);

CREATE TABLE ci_assignments (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    job           TEXT NOT NULL,
    job_key       TEXT NOT NULL, -- empty for a job that is not routed
    PRIMARY KEY (org_id, repository, workflow_path, job)
);
