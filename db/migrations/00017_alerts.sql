-- +goose Up
CREATE TABLE alerts (
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    id         TEXT NOT NULL, -- a hash of the organization, the type and the finding's key
    type       TEXT NOT NULL,
    key_hash   TEXT NOT NULL, -- of the key alone, which a budget's two alerts share
    title      TEXT NOT NULL,
    body       TEXT NOT NULL,
    cost       BIGINT NOT NULL,
    path       TEXT NOT NULL,
    data       TEXT NOT NULL, -- JSON
    raised_at  BIGINT NOT NULL,
    open_until BIGINT NOT NULL,
    PRIMARY KEY (org_id, id)
);

CREATE INDEX alerts_by_time ON alerts (org_id, raised_at DESC, type, id);
CREATE INDEX alerts_by_key ON alerts (org_id, key_hash, type, open_until);
CREATE INDEX alerts_by_end ON alerts (org_id, open_until);

CREATE TABLE alert_destinations (
    org_id       TEXT NOT NULL REFERENCES organizations (id),
    id           TEXT NOT NULL,
    name         TEXT NOT NULL,
    kind         TEXT NOT NULL,
    url          TEXT NOT NULL,
    secret       TEXT NOT NULL,
    types        TEXT NOT NULL,  -- JSON; none means all
    origin       TEXT NOT NULL,  -- the address of this server from which it was saved
    paused_until BIGINT NOT NULL,
    PRIMARY KEY (org_id, id)
);

-- What is sent to a destination under one webhook-id: an alert, a digest or a test.
CREATE TABLE alert_messages (
    org_id           TEXT NOT NULL,
    id               TEXT NOT NULL,
    destination_id   TEXT NOT NULL,
    destination_name TEXT NOT NULL, -- outlasts the destination
    type             TEXT NOT NULL,
    title            TEXT NOT NULL,
    alerts           BIGINT NOT NULL,
    content          TEXT NOT NULL, -- JSON, emptied once no attempt is left to make
    created_at       BIGINT NOT NULL,
    position         BIGINT NOT NULL, -- among those made at once
    state            TEXT NOT NULL,
    attempts         BIGINT NOT NULL,
    attempted_at     BIGINT,
    next_attempt_at  BIGINT,
    http_status      BIGINT NOT NULL,
    problem          TEXT NOT NULL,
    PRIMARY KEY (org_id, id)
);

CREATE INDEX alert_messages_by_time ON alert_messages (org_id, created_at, id);
CREATE INDEX alert_messages_by_destination ON alert_messages (org_id, destination_id, created_at);
CREATE INDEX alert_messages_pending ON alert_messages (org_id, destination_id) WHERE state = 'pending';

-- Which message takes an alert to a destination.
CREATE TABLE alert_deliveries (
    org_id         TEXT NOT NULL,
    alert_id       TEXT NOT NULL,
    destination_id TEXT NOT NULL,
    message_id     TEXT NOT NULL, -- empty until the destination's task has put the alert in a message
    PRIMARY KEY (org_id, alert_id, destination_id)
) WITHOUT ROWID;

CREATE INDEX alert_deliveries_waiting ON alert_deliveries (org_id, destination_id) WHERE message_id = '';
