-- +goose Up

-- Holds every column that the list of jobs is filtered or ordered by, so that a filter that matches little scans only this.
-- One index in order of time costs a write less than one for each filter would, since new jobs all go on its last page.
CREATE INDEX ci_jobs_listed ON ci_jobs (
    org_id, counted_at, repository, run_id, id,
    cost, attempt, unpriced, estimated, routed, routing_job, conclusion, provider, job_key, workflow_path
) WHERE jobs > 0;
