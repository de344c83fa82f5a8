-- +goose Up
CREATE TABLE budgets (
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    name_key   TEXT NOT NULL, -- lower case
    blocks     BOOLEAN NOT NULL,
    definition TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, name_key)
) WITHOUT ROWID;

CREATE INDEX budgets_that_block ON budgets (org_id) WHERE blocks;

-- One row for each organization that has ever had a budget.
CREATE TABLE budget_sets (
    org_id         TEXT PRIMARY KEY REFERENCES organizations (id),
    version        BIGINT NOT NULL, -- rises with every change
    blocking_since BIGINT NOT NULL  -- the version since which it has had a blocking budget without a break, or 0
);

-- How many creates each budget refused, by quarter hour.
CREATE TABLE budget_refusals (
    org_id    TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    name_key  TEXT NOT NULL,
    refused   BIGINT NOT NULL,
    PRIMARY KEY (org_id, starts_at, name_key)
) WITHOUT ROWID;

-- The next two tables are logs of the last few minutes, which servers follow to keep their copies of spend exact.
CREATE TABLE budget_reservations (
    org_id       TEXT NOT NULL,
    log_position BIGINT NOT NULL,
    reservations TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, log_position)
);

CREATE TABLE sandbox_run_log (
    org_id           TEXT NOT NULL,
    log_position     BIGINT NOT NULL,
    reservations_met TEXT NOT NULL, -- JSON
    runs             BYTEA NOT NULL, -- encoding/gob
    PRIMARY KEY (org_id, log_position)
);

ALTER TABLE sandbox_runs ADD COLUMN reserved BIGINT NOT NULL DEFAULT 0;
