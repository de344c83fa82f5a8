-- +goose Up

-- How an organization's last pull request converted its workflow, which the next one starts from.
CREATE TABLE ci_rollout_options (
    org_id  TEXT PRIMARY KEY REFERENCES organizations (id),
    options TEXT NOT NULL
);
