-- +goose Up

-- Each organization's claim to the owner that it is connected to. The earliest claim holds the owner, once it is proved.
CREATE TABLE ci_github_claims (
    org_id     TEXT PRIMARY KEY REFERENCES organizations (id),
    api_url    TEXT NOT NULL, -- an owner's id means nothing on another GitHub
    owner_id   BIGINT NOT NULL,
    claimed_at BIGINT NOT NULL,
    proved     BOOLEAN NOT NULL
);
CREATE INDEX ci_github_claims_by_owner ON ci_github_claims (api_url, owner_id);

-- Existing connections keep their order, whichever of them is checked first. The check proves each claim or deletes it.
INSERT INTO ci_github_claims (org_id, api_url, owner_id, claimed_at, proved)
SELECT org_id, api_url, owner_id, connected_at, FALSE FROM ci_github_connections;
