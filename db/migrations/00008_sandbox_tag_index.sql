-- +goose Up

-- The runs that carry each tag, for filtering by one. Release 0.1 listed only tags that several sandboxes shared.
ALTER TABLE sandbox_tag_members RENAME TO sandbox_run_tags;

INSERT INTO sandbox_run_tags
SELECT org_id, tag_key, tag_value, started_at, provider, sandbox_id FROM sandbox_tags WHERE sandbox_id IS NOT NULL;

DROP TABLE sandbox_tags;

-- How many runs with each tag key started on each UTC day.
CREATE TABLE sandbox_tag_keys (
    org_id    TEXT NOT NULL,
    starts_at BIGINT NOT NULL,
    tag_key   TEXT NOT NULL,
    runs      BIGINT NOT NULL,
    PRIMARY KEY (org_id, starts_at, tag_key)
) WITHOUT ROWID;

INSERT INTO sandbox_tag_keys
SELECT org_id, started_at - started_at % 86400000, tag_key, COUNT(*) FROM sandbox_run_tags GROUP BY 1, 2, 3;
