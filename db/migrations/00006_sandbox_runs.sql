-- +goose Up
-- Migrations 6 to 10 turn each sandbox of release 0.1 into events and one run, with the same figures.
-- They are separate so that an upgrade can show progress, and needs less free disk.

-- From here on, a server of release 0.1 that is still running fails to record events, and its clients send them again.
ALTER TABLE sandboxes RENAME TO old_sandboxes;
ALTER TABLE sandbox_early_stops RENAME TO old_early_stops;
DROP TABLE sandbox_sums;
DROP TABLE sandbox_tag_sums;
DROP INDEX sandboxes_by_id;
DROP INDEX sandboxes_unstopped;
DROP INDEX sandboxes_by_settling;
DROP INDEX sandboxes_run_samples;
DROP INDEX sandboxes_lone_ranked;

ALTER TABLE sandbox_moves ADD COLUMN gpu_type TEXT NOT NULL DEFAULT '';
ALTER TABLE sandbox_moves ADD COLUMN gpu_count BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sandbox_repricings ADD COLUMN scope TEXT NOT NULL DEFAULT '';

-- Runs are derived from events, and kept in order of time, which is how history and reports read them.
CREATE TABLE sandbox_runs (
    org_id            TEXT NOT NULL,
    started_at        BIGINT NOT NULL,
    provider          TEXT NOT NULL,
    sandbox_id        TEXT NOT NULL,
    sandbox_seq       BIGINT NOT NULL,
    run_number        BIGINT NOT NULL,
    requested_at      BIGINT,
    stopped_at        BIGINT,
    expires_at        BIGINT,
    cap_at            BIGINT,
    final_at          BIGINT, -- when time stops changing its figures; null once it has a stop or is finalized
    paused            BOOLEAN NOT NULL,
    ended_by_admin    BOOLEAN NOT NULL,
    size_class        TEXT NOT NULL,
    vcpus             DOUBLE PRECISION NOT NULL, -- 0 if unknown
    memory_mib        BIGINT NOT NULL,
    unsized           BOOLEAN NOT NULL,
    gpu_type          TEXT NOT NULL,
    gpu_count         BIGINT NOT NULL,
    active_cpu_ms     BIGINT,
    routed_from       TEXT NOT NULL,
    size_as_routed    BOOLEAN NOT NULL,
    -- From state to saved, a run with no stop holds what it will reach if no further event arrives.
    state             TEXT NOT NULL,
    routed            BOOLEAN NOT NULL,
    unpriced          BOOLEAN NOT NULL,
    capped            BOOLEAN NOT NULL,
    default_size      BOOLEAN NOT NULL,
    cost_is_ceiling   BOOLEAN NOT NULL,
    saving_is_ceiling BOOLEAN NOT NULL,
    ended_at          BIGINT NOT NULL,
    cost              BIGINT NOT NULL,
    saved             BIGINT NOT NULL,
    length_class      BIGINT NOT NULL, -- an upper bound on its length in milliseconds, or 0 if it is not in the rollups
    run_sample        BOOLEAN NOT NULL,
    terms             TEXT, -- JSON; null if unpriced
    baseline_terms    TEXT,
    tags              TEXT NOT NULL, -- a JSON object
    PRIMARY KEY (org_id, started_at, provider, sandbox_id)
) WITHOUT ROWID;

INSERT INTO sandbox_runs
SELECT
    org_id, started_at, provider, sandbox_id,
    ROW_NUMBER() OVER (ORDER BY org_id, started_at, provider, sandbox_id),
    1, requested_at, stopped_at,
    CASE WHEN in_doubt THEN expires_at END,
    CASE WHEN in_doubt OR capped THEN started_at + 86400000 END,
    CASE WHEN stopped_at IS NULL THEN COALESCE(expires_at, started_at + 86400001) END,
    FALSE, FALSE, size_class, vcpus, memory_mib, unsized, '', 0, NULL, routed_from, size_as_routed,
    CASE WHEN stopped_at IS NOT NULL THEN 'stopped' WHEN expires_at IS NOT NULL THEN 'expired' ELSE 'running' END,
    routed_from <> '', hourly IS NULL, capped, unsized AND vcpus > 0,
    hourly IS NOT NULL AND full_cpu,
    hourly IS NOT NULL AND baseline_hourly IS NOT NULL AND baseline_full_cpu,
    started_at + run_ms, cost, saved,
    CASE
        WHEN stopped_at IS NULL THEN 0
        WHEN run_ms <= 900000 THEN 900000
        WHEN run_ms <= 3600000 THEN 3600000
        WHEN run_ms <= 14400000 THEN 14400000
        WHEN run_ms <= 57600000 THEN 57600000
        ELSE 230400000
    END,
    run_sample,
    '{"hourly":' || hourly || ',"step_ms":' || increment_ms || ',"minimum_ms":' || minimum_ms
        || CASE WHEN full_cpu THEN ',"full_cpu":true' ELSE '' END
        || CASE WHEN own_rate THEN ',"own_rate":true' ELSE '' END || '}',
    '{"hourly":' || baseline_hourly || ',"step_ms":' || baseline_increment_ms || ',"minimum_ms":' || baseline_minimum_ms
        || CASE WHEN baseline_full_cpu THEN ',"full_cpu":true' ELSE '' END
        || CASE WHEN baseline_own_rate THEN ',"own_rate":true' ELSE '' END || '}',
    tags
FROM (
    SELECT s.*,
        stopped_at IS NULL OR expires_at IS NOT NULL AND stopped_at > expires_at AS in_doubt,
        COALESCE(stopped_at, expires_at, started_at + 86400001) > started_at + 86400000 AS capped,
        provider IN ('vercel', 'cloudflare') AS full_cpu,
        routed_from IN ('vercel', 'cloudflare') AS baseline_full_cpu,
        -- Release 0.1 did not note which rate priced a sandbox, so every one of a provider that has a rate may be its work.
        EXISTS (SELECT 1 FROM sandbox_rates r WHERE r.org_id = s.org_id AND r.provider = s.provider) AS own_rate,
        EXISTS (SELECT 1 FROM sandbox_rates r WHERE r.org_id = s.org_id AND r.provider = s.routed_from) AS baseline_own_rate
    FROM old_sandboxes s
) AS old;

CREATE INDEX sandbox_runs_by_sandbox ON sandbox_runs (org_id, sandbox_seq, started_at);
-- Finds the runs that span an instant: within a class, only those that started shortly before it can.
CREATE INDEX sandbox_runs_by_length ON sandbox_runs (org_id, length_class, started_at, ended_at);
CREATE INDEX sandbox_runs_to_finalize ON sandbox_runs (org_id, final_at) WHERE final_at IS NOT NULL;
CREATE INDEX sandbox_runs_in_doubt ON sandbox_runs (org_id, started_at, provider, sandbox_id) WHERE stopped_at IS NULL OR capped OR unpriced;
CREATE INDEX sandbox_runs_samples ON sandbox_runs (org_id, vcpus, memory_mib, started_at, ended_at) WHERE run_sample;
CREATE INDEX sandbox_runs_with_cpu ON sandbox_runs (org_id, provider, started_at) WHERE active_cpu_ms IS NOT NULL;
