-- +goose Up

-- Every job that is already stored is legacy: once finished, it keeps the figures that it was recorded with.
ALTER TABLE ci_jobs ADD COLUMN legacy BOOLEAN NOT NULL DEFAULT TRUE;
ALTER TABLE ci_jobs ADD COLUMN all_labels TEXT NOT NULL DEFAULT '';
ALTER TABLE ci_jobs ADD COLUMN runner_name TEXT NOT NULL DEFAULT '';
ALTER TABLE ci_jobs ADD COLUMN routing_job BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE ci_jobs ADD COLUMN baselines TEXT NOT NULL DEFAULT 'null'; -- JSON
ALTER TABLE ci_jobs ADD COLUMN reserved BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ci_jobs ADD COLUMN estimated BIGINT NOT NULL DEFAULT 0;
UPDATE ci_jobs SET estimated = jobs WHERE stage < 3 AND jobs > 0;

DROP INDEX ci_jobs_provisional;
DROP INDEX ci_jobs_by_time;
CREATE INDEX ci_jobs_by_time ON ci_jobs (org_id, counted_at, repository, run_id, name);
CREATE INDEX ci_jobs_unfinished ON ci_jobs (org_id, repository, run_id) WHERE stage IN (1, 2);
CREATE INDEX ci_jobs_estimates ON ci_jobs (counted_at) WHERE stage < 3 AND NOT legacy;
CREATE INDEX ci_jobs_unpriced ON ci_jobs (org_id, counted_at) WHERE unpriced > 0;
-- These two find the successes that a saving is measured against, and the savings that a late success changes.
CREATE INDEX ci_jobs_successes ON ci_jobs (org_id, repository, name, runner, workflow_path, completed_at)
    WHERE conclusion = 'success' AND jobs = 1;
CREATE INDEX ci_jobs_savings ON ci_jobs (org_id, repository, name, started_at) WHERE moved > 0 AND stage = 3 AND NOT legacy;

ALTER TABLE ci_runs ADD COLUMN last_attempt BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ci_runs ADD COLUMN expired_up_to BIGINT;
ALTER TABLE ci_runs ADD COLUMN evidence TEXT NOT NULL DEFAULT 'null'; -- JSON

-- Spans of a minute count the jobs that were moved, and those of them that have not ended.
ALTER TABLE ci_provider_sums ADD COLUMN moved BIGINT NOT NULL DEFAULT 0;
ALTER TABLE ci_provider_sums ADD COLUMN holds BIGINT NOT NULL DEFAULT 0;
INSERT INTO ci_provider_sums
SELECT org_id, 60000, routed_at / 60000 * 60000, provider, 0, 0, sum(moved), sum(holds)
FROM ci_jobs WHERE routed_at IS NOT NULL GROUP BY 1, 3, 4;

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
    results       TEXT NOT NULL, -- six numbers for each, as below
    fit           TEXT NOT NULL, -- JSON
    updated_at    BIGINT NOT NULL,
    failed_at     BIGINT,
    ambiguous_at  BIGINT,
    PRIMARY KEY (org_id, repository, workflow, name, runner)
);
CREATE INDEX ci_job_histories_failed ON ci_job_histories (org_id, failed_at) WHERE failed_at IS NOT NULL;
CREATE INDEX ci_job_histories_ambiguous ON ci_job_histories (org_id, ambiguous_at) WHERE ambiguous_at IS NOT NULL;

-- Release 0.1 merged the histories of different jobs, so they are built again from the jobs. The key that it gave to a
-- moved job may have been a guess, so such a job is only noted as having been moved.
DROP TABLE ci_histories;
INSERT INTO ci_job_histories
SELECT org_id, repository, workflow, name, history_runner, max(workflow_path), max(workflow_name), max(history_provider),
    string_agg(github_id || ' ' || run_id || ' ' || attempt || ' ' || outcome || ' ' || at || ' ' || run_ms, ' ' ORDER BY at DESC, github_id DESC),
    COALESCE('{"at":' || max(routed_at) || ',"moved":true}', '{}'),
    max(at),
    max(CASE WHEN moved > 0 AND outcome IN (2, 3) THEN at END),
    NULL
FROM (
    SELECT results.*,
        ROW_NUMBER() OVER (PARTITION BY org_id, repository, workflow, name, history_runner, outcome ORDER BY at DESC, github_id DESC) AS age
    FROM (
        SELECT org_id, repository, workflow_path, workflow_name, name, github_id, run_id, attempt, run_ms, moved,
            CASE WHEN workflow_path = '' THEN workflow_name ELSE workflow_path END AS workflow,
            CASE WHEN stage = 3 AND jobs = 0 THEN '' WHEN provider = 'unknown' THEN provider ELSE runner END AS history_runner,
            CASE WHEN stage = 3 AND jobs = 0 THEN '' ELSE provider END AS history_provider,
            CASE WHEN stage < 3 OR jobs = 1 THEN routed_at END AS routed_at,
            CASE WHEN stage = 3 AND jobs = 1 THEN completed_at ELSE COALESCE(created_at, counted_at) END AS at,
            CASE
                WHEN conclusion = 'skipped' THEN 4
                WHEN stage < 3 OR jobs = 0 THEN 0
                WHEN conclusion = 'success' THEN 1
                WHEN conclusion IN ('failure', 'timed_out') THEN 2
                WHEN conclusion = 'cancelled' THEN 3
                ELSE 0
            END AS outcome
        FROM ci_jobs WHERE stage > 0 AND NOT is_repeat
    ) AS results
) AS numbered
WHERE age <= 20
GROUP BY org_id, repository, workflow, name, history_runner;

-- When each label last started and passed a job in one owner's repositories. A time is 0 until that has happened.
CREATE TABLE ci_proven_labels (
    org_id              TEXT NOT NULL,
    owner               TEXT NOT NULL,
    label               TEXT NOT NULL,
    started_at          BIGINT NOT NULL,
    passed_at           BIGINT NOT NULL,
    passed_in_public_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, label, owner)
);

-- Trimming all of a repository's characters but its slash from its right end leaves the owner and the slash.
DROP TABLE ci_seen_labels;
INSERT INTO ci_proven_labels
SELECT org_id, rtrim(rtrim(repository, replace(repository, '/', '')), '/'), label, max(started_at),
    max(CASE WHEN conclusion = 'success' THEN completed_at ELSE 0 END),
    max(CASE WHEN conclusion = 'success' AND public THEN completed_at ELSE 0 END)
FROM ci_jobs j
WHERE started_at IS NOT NULL AND (stage = 2 OR stage = 3 AND jobs = 1)
    AND (provider <> 'unknown' OR label IN (SELECT lower(own.label) FROM ci_own_runners own WHERE own.org_id = j.org_id))
GROUP BY 1, 2, 3;

-- When a provider last started a job in a repository.
CREATE TABLE ci_provider_starts (
    org_id     TEXT NOT NULL,
    repository TEXT NOT NULL, -- empty for any repository
    provider   TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, repository, provider)
);

INSERT INTO ci_provider_starts
SELECT org_id, repository, provider, max(started_at) FROM ci_jobs
WHERE started_at IS NOT NULL AND (stage = 2 OR stage = 3 AND jobs = 1) AND provider <> 'unknown' GROUP BY 1, 2, 3;
INSERT INTO ci_provider_starts SELECT org_id, '', provider, max(started_at) FROM ci_provider_starts GROUP BY 1, 3;

-- An own runner's price that is being applied to stored jobs, and the last job that it has reached.
CREATE TABLE ci_repricings (
    org_id             TEXT NOT NULL REFERENCES organizations (id),
    label              TEXT NOT NULL,
    since              BIGINT,
    reached_at         BIGINT,
    reached_repository TEXT NOT NULL,
    reached_run_id     TEXT NOT NULL,
    reached_id         TEXT NOT NULL,
    PRIMARY KEY (org_id, label)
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
