-- +goose Up

-- Gives each sandbox a number that rises with arrival. Its events are kept under that number and not under its random id,
-- so that those of one commit land on the same few pages.
CREATE TABLE sandbox_ids (
    org_id      TEXT COLLATE "C" NOT NULL,
    sandbox_id  TEXT COLLATE "C" NOT NULL,
    provider    TEXT COLLATE "C" NOT NULL,
    sandbox_seq BIGINT NOT NULL,
    PRIMARY KEY (org_id, sandbox_id, provider)
);

CREATE TABLE sandbox_events (
    org_id      TEXT COLLATE "C" NOT NULL,
    sandbox_seq BIGINT NOT NULL,
    ordinal     BIGINT NOT NULL, -- the order of arrival within its sandbox
    event_type  TEXT COLLATE "C" NOT NULL,
    reporter    TEXT COLLATE "C" NOT NULL,
    happened_at BIGINT NOT NULL,
    details     TEXT COLLATE "C", -- JSON: the optional fields, or null if there are none
    PRIMARY KEY (org_id, sandbox_seq, ordinal)
);

INSERT INTO sandbox_ids
SELECT org_id, sandbox_id, provider, sandbox_seq FROM sandbox_runs ORDER BY org_id, sandbox_id, provider;

INSERT INTO sandbox_events
SELECT r.org_id, r.sandbox_seq, n.ordinal, n.event_type, 'upgrade',
    CASE WHEN n.ordinal = 0 THEN r.started_at ELSE r.stopped_at END,
    CASE WHEN n.ordinal = 0 THEN json_build_object(
        'requested_at', r.requested_at,
        'expires_at', s.expires_at,
        'size_class', CASE WHEN NOT r.unsized THEN r.size_class END,
        'vcpus', CASE WHEN NOT r.unsized THEN r.vcpus END,
        'memory_mib', CASE WHEN NOT r.unsized THEN r.memory_mib END,
        'size_unreadable', NOT r.unsized AND r.size_class = '' AND r.vcpus = 0,
        'tags', r.tags::json,
        'routed', CASE WHEN r.routed THEN json_build_object(
            'from', r.routed_from,
            'vcpus', CASE WHEN r.size_as_routed THEN r.vcpus END,
            'memory_mib', CASE WHEN r.size_as_routed THEN r.memory_mib END
        ) END
    )::text END
FROM sandbox_runs r
CROSS JOIN old_sandboxes s
CROSS JOIN (SELECT 0 AS ordinal, 'started' AS event_type UNION ALL SELECT 1, 'stopped') AS n
WHERE s.org_id = r.org_id AND s.started_at = r.started_at AND s.provider = r.provider AND s.sandbox_id = r.sandbox_id
    AND (n.ordinal = 0 OR r.stopped_at IS NOT NULL);

-- Stops that still wait for their start take negative numbers, which no other sandbox has.
INSERT INTO sandbox_ids
SELECT org_id, sandbox_id, provider, -ROW_NUMBER() OVER (ORDER BY org_id, sandbox_id, provider) FROM old_early_stops;

INSERT INTO sandbox_events
SELECT org_id, -ROW_NUMBER() OVER (ORDER BY org_id, sandbox_id, provider), 0, 'stopped', 'upgrade', stopped_at, NULL FROM old_early_stops;

DROP TABLE old_early_stops;
DROP TABLE old_sandboxes;
