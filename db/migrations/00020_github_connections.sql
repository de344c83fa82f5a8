-- +goose Up

CREATE TABLE ci_github_connections (
    org_id       TEXT PRIMARY KEY REFERENCES organizations (id),
    id           TEXT NOT NULL,
    api_url      TEXT NOT NULL,
    owner_id     BIGINT NOT NULL,
    owner_login  TEXT NOT NULL,
    owner_is_org BOOLEAN NOT NULL,
    token        TEXT NOT NULL, -- empty for an App
    app          TEXT NOT NULL, -- JSON, which is null for a token
    connected_at BIGINT NOT NULL,
    connected_by TEXT NOT NULL,
    progress     TEXT NOT NULL  -- JSON
);

-- An App that has been created but not yet installed.
CREATE TABLE ci_github_pending_apps (
    org_id TEXT PRIMARY KEY REFERENCES organizations (id),
    app    TEXT NOT NULL -- JSON
);

-- The repositories that a connection has seen. This table and the next go by GitHub's ids, so a rename does not touch them.
CREATE TABLE ci_github_repositories (
    org_id    TEXT NOT NULL REFERENCES organizations (id),
    id        BIGINT NOT NULL,
    name      TEXT NOT NULL,
    host      TEXT NOT NULL,
    private   BOOLEAN NOT NULL,
    archived  BOOLEAN NOT NULL,
    pushed_at BIGINT,
    poll_at   BIGINT NOT NULL,
    polled    BOOLEAN NOT NULL,
    scan_to   BIGINT,           -- the end of the newest period whose runs have yet to be listed
    active_at BIGINT,           -- when one of its newest runs last changed
    imported  BOOLEAN NOT NULL,
    gone      BOOLEAN NOT NULL, -- GitHub no longer lists it, and it is left alone
    failures  INTEGER NOT NULL,
    blocked   BOOLEAN NOT NULL, -- it has a problem, and is only polled
    skipped   BOOLEAN NOT NULL, -- the import no longer waits for it
    problem   TEXT NOT NULL,    -- JSON
    listing   TEXT NOT NULL,    -- JSON
    PRIMARY KEY (org_id, id)
);
CREATE INDEX ci_github_repositories_by_poll ON ci_github_repositories (org_id, poll_at);
CREATE INDEX ci_github_repositories_by_scan ON ci_github_repositories (org_id, scan_to) WHERE scan_to IS NOT NULL;

-- Every run that has been listed. Those with a due_at are the import's queue.
CREATE TABLE ci_github_runs (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    repository_id BIGINT NOT NULL,
    id            BIGINT NOT NULL,
    attempt       INTEGER NOT NULL,
    workflow_path TEXT NOT NULL,
    completed     BOOLEAN NOT NULL,
    created_at    BIGINT NOT NULL,
    updated_at    BIGINT NOT NULL,
    due_at        BIGINT,
    fetched       BOOLEAN NOT NULL, -- its jobs were read after it was last seen to change
    followed      BOOLEAN NOT NULL, -- they have been read at least once
    idle          BOOLEAN NOT NULL, -- they will not change unless it does
    failures      INTEGER NOT NULL,
    failing_since BIGINT,
    skipped       BOOLEAN NOT NULL, -- the import no longer waits for it
    jobs          INTEGER NOT NULL,
    PRIMARY KEY (org_id, repository_id, id)
);
CREATE INDEX ci_github_runs_due ON ci_github_runs (org_id, followed, created_at) WHERE due_at IS NOT NULL;
CREATE INDEX ci_github_runs_unfetched ON ci_github_runs (org_id, repository_id, skipped) WHERE NOT fetched;

-- What a workflow's file says about its jobs.
CREATE TABLE ci_workflow_files (
    org_id        TEXT NOT NULL REFERENCES organizations (id),
    repository    TEXT NOT NULL,
    workflow_path TEXT NOT NULL,
    jobs          TEXT NOT NULL, -- JSON
    read_at       BIGINT NOT NULL,
    denied        BOOLEAN NOT NULL,
    PRIMARY KEY (org_id, repository, workflow_path)
);

-- Every job so far came by webhook, which tells of an approval, so none is in doubt.
ALTER TABLE ci_jobs ADD COLUMN deploys BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE ci_jobs ADD COLUMN seen_queued BOOLEAN NOT NULL DEFAULT TRUE;

-- A job that was imported long after it ended does not prove its label.
ALTER TABLE ci_jobs ADD COLUMN historic BOOLEAN NOT NULL DEFAULT FALSE;
