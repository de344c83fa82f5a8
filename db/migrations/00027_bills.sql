-- +goose Up
-- An import is staged while its lines arrive. It counts only once bill_days points to it.
CREATE TABLE bill_imports (
    id         TEXT PRIMARY KEY,
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    staged     BOOLEAN NOT NULL,
    updated_at BIGINT NOT NULL,
    name       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    day_count  BIGINT NOT NULL -- how many rows of bill_days it began with
);

CREATE INDEX bill_imports_by_org ON bill_imports (org_id);

-- Which import is in effect for each of a provider's days, and what it charges for that day.
CREATE TABLE bill_days (
    org_id         TEXT NOT NULL,
    day            BIGINT NOT NULL, -- midnight UTC; the first of the month if whole_month
    provider       TEXT NOT NULL,
    whole_month    BOOLEAN NOT NULL,
    import_id      TEXT NOT NULL REFERENCES bill_imports (id),
    row_count      BIGINT NOT NULL,
    gross          BIGINT NOT NULL,
    billed         BIGINT NOT NULL,
    billed_unknown BOOLEAN NOT NULL,
    magnitude      BIGINT NOT NULL, -- the sum of its amounts without their signs
    PRIMARY KEY (org_id, day, provider)
) WITHOUT ROWID;

CREATE INDEX bill_days_by_import ON bill_days (import_id);

-- Lines are only ever read a day at a time, so they are packed: a million are written or deleted in a few hundred rows.
CREATE TABLE bill_chunks (
    import_id TEXT NOT NULL REFERENCES bill_imports (id),
    day       BIGINT NOT NULL,
    provider  TEXT NOT NULL,
    batch     BIGINT NOT NULL,
    lines     BYTEA NOT NULL, -- encoding/gob
    PRIMARY KEY (import_id, day, provider, batch)
);
