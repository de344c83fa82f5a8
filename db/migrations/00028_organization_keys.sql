-- +goose Up

-- SQLite cannot make a column optional in place, so both tables are built again.

CREATE TABLE new_api_keys (
    id           TEXT PRIMARY KEY,
    org_id       TEXT NOT NULL REFERENCES organizations (id),
    user_id      TEXT, -- NULL for a key of the organization
    name         TEXT NOT NULL,
    token_hash   TEXT NOT NULL UNIQUE,
    hint         TEXT NOT NULL, -- the key's first characters
    scopes       TEXT NOT NULL, -- separated by commas
    created_by   TEXT NOT NULL, -- whoever was shown the secret
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT,
    last_used_at BIGINT,
    FOREIGN KEY (org_id, user_id) REFERENCES memberships (org_id, user_id) ON DELETE CASCADE
);
INSERT INTO new_api_keys (id, org_id, user_id, name, token_hash, hint, scopes, created_by, created_at, last_used_at)
SELECT k.id, k.org_id, k.user_id, k.name, k.token_hash, k.hint, k.scopes, u.email, k.created_at, k.last_used_at
FROM api_keys k JOIN users u ON u.id = k.user_id;
DROP TABLE api_keys;
ALTER TABLE new_api_keys RENAME TO api_keys;
CREATE INDEX api_keys_by_member ON api_keys (org_id, user_id);

CREATE TABLE new_invitations (
    id         TEXT PRIMARY KEY,
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    invited_by TEXT, -- NULL for one from the command line
    email      TEXT NOT NULL,
    role       TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    expires_at BIGINT NOT NULL,
    UNIQUE (org_id, email),
    FOREIGN KEY (org_id, invited_by) REFERENCES memberships (org_id, user_id) ON DELETE CASCADE
);
INSERT INTO new_invitations SELECT id, org_id, invited_by, email, role, token_hash, expires_at FROM invitations;
DROP TABLE invitations;
ALTER TABLE new_invitations RENAME TO invitations;

-- An account that came from an invitation may be held by whoever made that invitation. How older accounts came to be was not
-- recorded, so the only ones taken as proven are those that were created together with an organization.
ALTER TABLE users ADD COLUMN email_unproven BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE users SET email_unproven = TRUE WHERE created_at NOT IN (SELECT created_at FROM organizations);
