-- +goose Up

-- No value of a key has cost more in a week than measured + raised - measured_at. Weeks are counted from the Unix epoch.
CREATE TABLE sandbox_weekly_peaks (
    org_id      TEXT COLLATE "C" NOT NULL,
    starts_at   BIGINT NOT NULL,
    tag_key     TEXT COLLATE "C" NOT NULL,
    raised      BIGINT NOT NULL,           -- the sum, over all commits, of the most that each added to one value
    measured    BIGINT NOT NULL DEFAULT 0, -- a bound on the most expensive value, when it was last looked for
    measured_at BIGINT NOT NULL DEFAULT 0, -- what raised was then
    PRIMARY KEY (org_id, starts_at, tag_key)
);
CREATE INDEX sandbox_weekly_peaks_to_measure ON sandbox_weekly_peaks (starts_at) WHERE raised > measured_at;

-- A peak stops at $4 billion.
INSERT INTO sandbox_weekly_peaks (org_id, starts_at, tag_key, raised)
SELECT org_id, starts_at - starts_at % 604800000, tag_key, LEAST(SUM(CAST(raised AS NUMERIC) - measured_at + measured), 4e18)
FROM sandbox_tag_peaks GROUP BY 1, 2, 3;

-- A server of an earlier release that is still running would not raise the new peaks. This makes it fail, and its clients resend.
DROP TABLE sandbox_tag_peaks;
