-- +goose Up
-- The last delivery whose signature was missing or wrong, written at most once a minute.
ALTER TABLE ci_webhooks ADD COLUMN rejected_at BIGINT;
ALTER TABLE ci_webhooks ADD COLUMN rejected_cause TEXT NOT NULL DEFAULT '';
