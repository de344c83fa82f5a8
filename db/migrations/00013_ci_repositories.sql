-- +goose Up

-- Every other CI table refers to a repository by the name that it has here.
CREATE TABLE ci_repositories (
    org_id            TEXT NOT NULL,
    name              TEXT NOT NULL,
    host              TEXT NOT NULL,   -- empty if unknown
    github_id         BIGINT NOT NULL, -- 0 if unknown
    enterprise_server BOOLEAN,         -- NULL if the host is unknown
    private           BOOLEAN,         -- NULL if unknown
    visibility_at     BIGINT,
    PRIMARY KEY (org_id, name, host)
);
CREATE INDEX ci_repositories_by_id ON ci_repositories (org_id, github_id, host);
CREATE INDEX ci_repositories_by_hosting ON ci_repositories (org_id, enterprise_server) WHERE enterprise_server IS NOT NULL;

CREATE TABLE ci_former_names (
    org_id     TEXT NOT NULL,
    name       TEXT NOT NULL,
    host       TEXT NOT NULL,
    github_id  BIGINT NOT NULL,
    renamed_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, name, host, github_id)
);

-- Until now, public was false both for a private repository and for one that had sent no delivery.
-- A reported job or a run shows that it had sent one.
INSERT INTO ci_repositories (org_id, name, host, github_id, private)
SELECT org_id, repository, '', 0, CASE
    WHEN seen.public THEN FALSE
    WHEN EXISTS (SELECT 1 FROM ci_runs r WHERE r.org_id = seen.org_id AND r.repository = seen.repository) THEN TRUE
    WHEN EXISTS (SELECT 1 FROM ci_jobs j WHERE j.org_id = seen.org_id AND j.repository = seen.repository AND j.stage > 0) THEN TRUE
END
FROM ci_seen_levels seen WHERE repository <> '' AND workflow_path = '';

ALTER TABLE ci_seen_levels DROP COLUMN public;
