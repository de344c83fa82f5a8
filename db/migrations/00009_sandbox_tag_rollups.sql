-- +goose Up

-- Sums over the runs with each tag that started in each UTC hour and day. Voided runs are left out.
CREATE TABLE sandbox_tag_rollups (
    org_id    TEXT NOT NULL,
    width_ms  BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    tag_key   TEXT NOT NULL,
    tag_value TEXT NOT NULL,
    sandboxes BIGINT NOT NULL,
    runs      BIGINT NOT NULL,
    unpriced  BIGINT NOT NULL,
    run_ms    BIGINT NOT NULL,
    cost      BIGINT NOT NULL,
    PRIMARY KEY (org_id, width_ms, starts_at, tag_key, tag_value)
) WITHOUT ROWID;

INSERT INTO sandbox_tag_rollups
SELECT t.org_id, 3600000, t.started_at - t.started_at % 3600000, t.tag_key, t.tag_value,
    COUNT(*), COUNT(*), COUNT(*) FILTER (WHERE r.unpriced), SUM(r.ended_at - r.started_at), SUM(r.cost)
FROM sandbox_run_tags t CROSS JOIN sandbox_runs r
WHERE r.org_id = t.org_id AND r.started_at = t.started_at AND r.provider = t.provider AND r.sandbox_id = t.sandbox_id AND r.length_class > 0
GROUP BY 1, 3, 4, 5;

INSERT INTO sandbox_tag_rollups
SELECT org_id, 86400000, starts_at - starts_at % 86400000, tag_key, tag_value, SUM(sandboxes), SUM(runs), SUM(unpriced), SUM(run_ms), SUM(cost)
FROM sandbox_tag_rollups
GROUP BY 1, 3, 4, 5;

-- The most that any one value of a key has cost on a UTC day. It never falls, so it is only an upper bound.
CREATE TABLE sandbox_tag_peaks (
    org_id    TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    tag_key   TEXT NOT NULL,
    cost      BIGINT NOT NULL,
    PRIMARY KEY (org_id, starts_at, tag_key)
) WITHOUT ROWID;

INSERT INTO sandbox_tag_peaks
SELECT org_id, starts_at, tag_key, MAX(cost) FROM sandbox_tag_rollups WHERE width_ms = 86400000 GROUP BY 1, 2, 3;
