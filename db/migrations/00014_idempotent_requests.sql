-- +goose Up
-- The forms that are being acted on, and the answers to those of the last hour.
CREATE TABLE idempotent_requests (
    id         TEXT PRIMARY KEY,
    held_lock  TEXT UNIQUE, -- null once it has finished
    result     BYTEA,       -- encrypted; null until it has finished
    expires_at BIGINT NOT NULL
);

CREATE INDEX idempotent_requests_by_expiry ON idempotent_requests (expires_at);
