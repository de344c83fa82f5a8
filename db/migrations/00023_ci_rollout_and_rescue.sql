-- +goose Up

-- What the rollout or a rescue did to a job's run. No stored job has met either, so the charges need no packing again.
ALTER TABLE ci_jobs ADD COLUMN circumstance TEXT NOT NULL DEFAULT '';
ALTER TABLE ci_facets ADD COLUMN circumstance TEXT NOT NULL DEFAULT '';

ALTER TABLE ci_runs ADD COLUMN rescued_attempt INTEGER NOT NULL DEFAULT 0;

-- Each attempt of a run that was found stalled while rescue was on, and what was done about it.
CREATE TABLE ci_rescues (
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    id         TEXT NOT NULL,
    version    BIGINT NOT NULL,
    repository TEXT NOT NULL,
    run_id     TEXT NOT NULL,
    attempt    INTEGER NOT NULL,
    state      TEXT NOT NULL,
    cause      TEXT NOT NULL,
    found_at   BIGINT NOT NULL,
    due_at     BIGINT,        -- of its next step; null once it has ended
    rescue     TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, id)
);
CREATE UNIQUE INDEX ci_rescues_by_run ON ci_rescues (org_id, run_id, repository, attempt);
CREATE INDEX ci_rescues_by_time ON ci_rescues (org_id, found_at);
CREATE INDEX ci_rescues_open ON ci_rescues (org_id, due_at) WHERE due_at IS NOT NULL;
