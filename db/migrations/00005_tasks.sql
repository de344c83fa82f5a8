-- +goose Up
-- The queue of background work.
CREATE TABLE tasks (
    kind         TEXT NOT NULL,
    org_id       TEXT NOT NULL,   -- empty for work on the whole installation
    task_key     TEXT NOT NULL,
    run_at       BIGINT NOT NULL,
    version      BIGINT NOT NULL, -- rises each time the task is enqueued again
    failures     BIGINT NOT NULL, -- since the last success
    last_error   TEXT NOT NULL,
    lease_id     TEXT NOT NULL,   -- empty unless a server has claimed it
    leased_until BIGINT NOT NULL,
    PRIMARY KEY (kind, org_id, task_key)
);

CREATE INDEX tasks_by_time ON tasks (run_at);

INSERT INTO tasks (kind, org_id, task_key, run_at, version, failures, last_error, lease_id, leased_until)
SELECT 'sandbox.reprice', org_id, provider, 0, 0, 0, '', '', 0 FROM sandbox_repricings;
