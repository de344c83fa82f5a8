-- +goose Up

-- A label can hold its run's id, and so can a workflow's name. One job then has as many facets as runs, and a delivery must not read them all.
DROP INDEX ci_facets_by_job;
CREATE INDEX ci_facets_by_job ON ci_facets (org_id, repository, workflow_path, job_key, label, workflow_name);
