-- +goose Up

-- A closed month of one series. Its statements are numbered from first_number on.
CREATE TABLE billing_closings (
    org_id          TEXT NOT NULL REFERENCES organizations (id),
    product         TEXT NOT NULL,
    group_by        TEXT NOT NULL,
    month           TEXT NOT NULL,
    id              TEXT NOT NULL,
    starts_at       BIGINT NOT NULL,
    ends_at         BIGINT NOT NULL,
    time_zone       TEXT NOT NULL,
    markup          BIGINT NOT NULL, -- in millionths
    value_markups   TEXT NOT NULL, -- JSON
    doubts          TEXT NOT NULL, -- JSON
    first_number    BIGINT NOT NULL,
    statement_count BIGINT NOT NULL,
    closed_at       BIGINT NOT NULL,
    closed_by       TEXT NOT NULL,
    PRIMARY KEY (org_id, product, group_by, month)
);

-- Statements are written before their closing is, and count only once it exists.
CREATE TABLE billing_statements (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    closing_id    TEXT NOT NULL,
    position      BIGINT NOT NULL,
    group_value   TEXT, -- null for the untagged
    repository_id BIGINT NOT NULL,
    usage_cost    BIGINT NOT NULL,
    unpriced      BIGINT NOT NULL,
    markup        BIGINT NOT NULL,
    adjustments   TEXT NOT NULL, -- JSON
    lines         TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, closing_id, position)
);
