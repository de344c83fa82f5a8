-- +goose Up

ALTER TABLE ci_jobs ADD COLUMN commit_sha TEXT NOT NULL DEFAULT '';
ALTER TABLE ci_jobs ADD COLUMN branch TEXT NOT NULL DEFAULT '';
ALTER TABLE ci_jobs ADD COLUMN restricted BOOLEAN NOT NULL DEFAULT FALSE;

-- Release 0.1 marked a routing job only by its cost.
UPDATE ci_jobs SET routing_job = TRUE WHERE overhead > 0 AND NOT routing_job;

-- The step in which a job's time was billed. Every released price book has Depot bill by the second, and the rest by the minute.
ALTER TABLE ci_jobs ADD COLUMN increment_ms BIGINT NOT NULL DEFAULT 60000;
UPDATE ci_jobs SET increment_ms = 1000 WHERE provider = 'depot';

-- What jobs have in common, stored once so that a charge can name it by a number. After a rename, two rows may be alike.
CREATE TABLE ci_facets (
    org_id         TEXT NOT NULL,
    id             BIGINT NOT NULL,
    provider       TEXT NOT NULL,
    repository     TEXT NOT NULL,
    workflow_path  TEXT NOT NULL,
    workflow_name  TEXT NOT NULL,
    job_key        TEXT NOT NULL,
    label          TEXT NOT NULL,
    default_runner TEXT NOT NULL,
    restricted     BOOLEAN NOT NULL,
    public         BOOLEAN NOT NULL,
    routing_job    BOOLEAN NOT NULL,
    used_until     BIGINT NOT NULL, -- no job with these facets counts from this time on
    PRIMARY KEY (org_id, id)
) WITHOUT ROWID;
CREATE INDEX ci_facets_by_job ON ci_facets (org_id, repository, workflow_path, job_key);

-- The charges of ci_jobs, packed by the quarter of an hour in which they count.
CREATE TABLE ci_charges (
    org_id   TEXT NOT NULL,
    start_at BIGINT NOT NULL,
    chunk    BIGINT NOT NULL,
    charges  BYTEA NOT NULL,
    PRIMARY KEY (org_id, start_at, chunk)
);

-- SQL cannot pack charges, so the program does that for these organizations before it serves.
CREATE TABLE ci_unpacked_organizations (
    org_id TEXT NOT NULL PRIMARY KEY
);
INSERT INTO ci_unpacked_organizations SELECT DISTINCT org_id FROM ci_jobs;

DROP TABLE ci_job_sums;
