-- +goose Up

-- The key under which secrets are encrypted. There is one row, or none while they are stored as given.
CREATE TABLE secret_encryption (
    key_id   TEXT PRIMARY KEY, -- derived from the key, which is never stored
    scrubbed BOOLEAN NOT NULL  -- false while SQLite's files may still hold the secrets as they were before
);

-- Rows that are written only to see the write succeed: by /readyz, and by a commit that must wait for a standby.
CREATE TABLE write_probes (
    id     BIGINT PRIMARY KEY,
    probes BIGINT NOT NULL
);
