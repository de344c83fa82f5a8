-- +goose Up

CREATE TABLE sandbox_feeds (
    org_id         TEXT NOT NULL REFERENCES organizations (id),
    provider       TEXT NOT NULL,
    secret         TEXT NOT NULL, -- as given, since checking a signature needs it
    delivered_at   BIGINT, -- written about once a minute
    rejected_at    BIGINT, -- the last delivery that failed authentication, written at most once a minute
    rejected_cause TEXT NOT NULL,
    PRIMARY KEY (org_id, provider)
);

CREATE TABLE sandbox_unreadable_deliveries (
    org_id      TEXT NOT NULL REFERENCES organizations (id),
    provider    TEXT NOT NULL,
    digest      TEXT NOT NULL, -- of the body, so that a repeated delivery is kept once
    id          TEXT NOT NULL, -- a version 7 UUID, which rises with time
    received_at BIGINT NOT NULL,
    cause       TEXT NOT NULL,
    body        TEXT NOT NULL,
    truncated   BOOLEAN NOT NULL,
    PRIMARY KEY (org_id, provider, digest)
);

-- When a client last sent a batch of events, written about once a minute.
CREATE TABLE sandbox_client_deliveries (
    org_id       TEXT PRIMARY KEY REFERENCES organizations (id),
    delivered_at BIGINT NOT NULL
);
