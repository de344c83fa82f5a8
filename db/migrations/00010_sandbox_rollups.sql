-- +goose Up

-- Sums over the runs that started in each UTC quarter hour, hour and day, for each combination of facets.
-- A row with a width of 0 is a carry-over. It sums the runs that span the instant starts_at, which is a quarter hour,
-- and holds the part of their time, cost and saving that accrues from then on.
CREATE TABLE sandbox_rollups (
    org_id            TEXT NOT NULL,
    width_ms          BIGINT NOT NULL,
    starts_at         BIGINT NOT NULL,
    provider          TEXT NOT NULL,
    size_class        TEXT NOT NULL,
    state             TEXT NOT NULL,
    routed            BOOLEAN NOT NULL,
    unpriced          BOOLEAN NOT NULL,
    capped            BOOLEAN NOT NULL,
    default_size      BOOLEAN NOT NULL,
    cost_is_ceiling   BOOLEAN NOT NULL,
    saving_is_ceiling BOOLEAN NOT NULL,
    sandboxes         BIGINT NOT NULL,
    runs              BIGINT NOT NULL,
    run_ms            BIGINT NOT NULL,
    cost              BIGINT NOT NULL,
    saved             BIGINT NOT NULL,
    PRIMARY KEY (org_id, width_ms, starts_at, provider, size_class, state, routed, unpriced, capped, default_size, cost_is_ceiling, saving_is_ceiling)
) WITHOUT ROWID;

INSERT INTO sandbox_rollups
SELECT org_id, 900000, started_at - started_at % 900000,
    provider, size_class, state, routed, unpriced, capped, default_size, cost_is_ceiling, saving_is_ceiling,
    COUNT(*), COUNT(*), SUM(ended_at - started_at), SUM(cost), SUM(saved)
FROM sandbox_runs WHERE length_class > 0
GROUP BY 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;

INSERT INTO sandbox_rollups
SELECT org_id, wider.width, starts_at - starts_at % wider.width,
    provider, size_class, state, routed, unpriced, capped, default_size, cost_is_ceiling, saving_is_ceiling,
    SUM(sandboxes), SUM(runs), SUM(run_ms), SUM(cost), SUM(saved)
FROM sandbox_rollups CROSS JOIN (SELECT 3600000 AS width UNION ALL SELECT 86400000) AS wider
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;

-- The part of an amount that accrues before an instant is amount * elapsed / length, rounded down. The product could overflow,
-- so the amount is split into a multiple of the length and a remainder that is never negative.
INSERT INTO sandbox_rollups
WITH RECURSIVE quarters (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM quarters WHERE n < 96),
classes (length_class) AS (VALUES (900000), (3600000), (14400000), (57600000), (230400000)),
steps AS MATERIALIZED (SELECT length_class, n * 900000 AS step FROM classes CROSS JOIN quarters WHERE n * 900000 <= length_class),
spanning AS (
    SELECT r.*, r.ended_at - r.started_at AS length, steps.step - r.started_at % 900000 AS elapsed
    FROM sandbox_runs r CROSS JOIN steps
    WHERE steps.length_class = r.length_class AND r.started_at - r.started_at % 900000 + steps.step < r.ended_at
),
split AS (SELECT *, (saved % length + length) % length AS saved_rest FROM spanning)
SELECT org_id, 0, started_at + elapsed,
    provider, size_class, state, routed, unpriced, capped, default_size, cost_is_ceiling, saving_is_ceiling,
    0, COUNT(*), SUM(length - elapsed),
    SUM(cost - cost / length * elapsed - cost % length * elapsed / length),
    SUM(saved - (saved - saved_rest) / length * elapsed - saved_rest * elapsed / length)
FROM split
GROUP BY 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
