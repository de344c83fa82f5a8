-- +goose Up

-- Few moved jobs lack their workflow's path, and a late success must not read all the others to learn that none does.
CREATE INDEX ci_jobs_savings_without_path ON ci_jobs (org_id, repository, name, started_at)
    WHERE moved > 0 AND stage = 3 AND NOT legacy AND workflow_path = '';
