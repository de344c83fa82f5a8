-- +goose Up

-- A server of an earlier release that is still running would write runs and not pack them. This makes it fail, and its clients resend.
ALTER TABLE sandbox_runs RENAME COLUMN reserved TO reserved_cost;

-- Sums by tag, and the live runs, packed. A series is the sum of its segments, of which the newest has the highest number.
CREATE TABLE sandbox_segments (
    org_id  TEXT COLLATE "C" NOT NULL,
    series  TEXT COLLATE "C" NOT NULL,
    segment BIGINT NOT NULL,
    ends_at BIGINT, -- the end of the series' bucket of time, if it has one
    sums    BYTEA NOT NULL,
    PRIMARY KEY (org_id, series, segment)
);
CREATE INDEX sandbox_segments_by_age ON sandbox_segments (org_id, ends_at, series, segment);
-- Compressing a segment would take longer than all else that is done with it.
ALTER TABLE sandbox_segments ALTER COLUMN sums SET STORAGE EXTERNAL;
DROP TABLE sandbox_tag_rollups;

-- No value of a key has cost more on a UTC day than measured + raised - measured_at.
DROP TABLE sandbox_tag_peaks;
CREATE TABLE sandbox_tag_peaks (
    org_id      TEXT COLLATE "C" NOT NULL,
    starts_at   BIGINT NOT NULL,
    tag_key     TEXT COLLATE "C" NOT NULL,
    raised      BIGINT NOT NULL,           -- the sum, over all commits, of the most that each added to one value
    measured    BIGINT NOT NULL DEFAULT 0, -- the cost of the most expensive value, when it was last looked for
    measured_at BIGINT NOT NULL DEFAULT 0, -- what raised was then
    PRIMARY KEY (org_id, starts_at, tag_key)
);
CREATE INDEX sandbox_tag_peaks_to_measure ON sandbox_tag_peaks (starts_at) WHERE raised > measured_at;

-- SQL cannot pack sums, so the program does that for these organizations before it serves.
CREATE TABLE sandbox_unpacked_organizations (org_id TEXT COLLATE "C" PRIMARY KEY);
INSERT INTO sandbox_unpacked_organizations SELECT id FROM organizations o WHERE EXISTS (SELECT 1 FROM sandbox_runs WHERE org_id = o.id);
