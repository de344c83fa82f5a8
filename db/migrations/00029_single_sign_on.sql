-- +goose Up

-- Both are empty for an account that is not linked. An account with no password has an empty password_hash.
ALTER TABLE users ADD COLUMN sso_issuer TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN sso_subject TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX users_by_sso_identity ON users (sso_issuer, sso_subject) WHERE sso_subject <> '';

ALTER TABLE memberships ADD COLUMN mapped BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE sign_ins ADD COLUMN by_sso BOOLEAN NOT NULL DEFAULT FALSE;

-- The organization that each name in a mapping stood for when it was first used, so that a rename does not move the mapping.
CREATE TABLE sso_organizations (
    name_key TEXT PRIMARY KEY,
    org_id   TEXT NOT NULL REFERENCES organizations (id)
);

-- The sign-ins that the provider has answered, until they would have lapsed, so that none is completed twice.
CREATE TABLE sso_used_nonces (
    nonce_hash TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- People whom the provider has vouched for, and who have yet to say how to link the account that has their email.
CREATE TABLE sso_pending_links (
    token_hash TEXT PRIMARY KEY,
    arrival    TEXT NOT NULL, -- JSON
    expires_at BIGINT NOT NULL
);
