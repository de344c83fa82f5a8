-- +goose Up

-- An admin who has been sent to GitHub to create an App, and has not yet come back.
CREATE TABLE ci_github_app_requests (
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    state_hash TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    access     TEXT NOT NULL,
    webhook    BOOLEAN NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, state_hash)
);

-- When an organization's App last delivered. The import rewrites the connection's row, so this is kept apart from it.
CREATE TABLE ci_github_app_deliveries (
    org_id       TEXT PRIMARY KEY REFERENCES organizations (id),
    app_id       BIGINT NOT NULL,
    delivered_at BIGINT NOT NULL
);
