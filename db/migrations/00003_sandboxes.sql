-- +goose Up

CREATE TABLE sandbox_settings (
    org_id           TEXT PRIMARY KEY REFERENCES organizations (id),
    enabled          BOOLEAN NOT NULL,
    policy           TEXT NOT NULL,
    own_measurements BOOLEAN NOT NULL
);

CREATE TABLE sandbox_provider_lists (
    org_id    TEXT PRIMARY KEY REFERENCES organizations (id),
    providers TEXT NOT NULL -- JSON: the list that a client last asked about
);

CREATE TABLE sandbox_rates (
    org_id   TEXT NOT NULL REFERENCES organizations (id),
    provider TEXT NOT NULL,
    rate     TEXT NOT NULL, -- JSON
    PRIMARY KEY (org_id, provider)
);

CREATE TABLE sandbox_repricings (
    org_id           TEXT NOT NULL REFERENCES organizations (id),
    provider         TEXT NOT NULL,
    prices           TEXT NOT NULL, -- JSON
    discount_percent DOUBLE PRECISION NOT NULL,
    since_at         BIGINT NOT NULL,
    until_at         BIGINT NOT NULL,
    reached_at       BIGINT NOT NULL,
    reached_provider TEXT NOT NULL,
    reached_id       TEXT NOT NULL,
    PRIMARY KEY (org_id, provider)
);

-- Decisions that chose another provider than the baseline.
CREATE TABLE sandbox_moves (
    org_id      TEXT NOT NULL REFERENCES organizations (id),
    decision_id TEXT NOT NULL,
    baseline    TEXT NOT NULL,
    chosen      TEXT NOT NULL,
    vcpus       DOUBLE PRECISION NOT NULL,
    memory_mib  BIGINT NOT NULL,
    PRIMARY KEY (org_id, decision_id)
);

-- The tables below grow with every event, so they do without foreign keys.

-- Kept in order of time, which is how history and reports read it.
CREATE TABLE sandboxes (
    org_id                TEXT NOT NULL,
    started_at            BIGINT NOT NULL,
    provider              TEXT NOT NULL,
    sandbox_id            TEXT NOT NULL,
    requested_at          BIGINT,
    stopped_at            BIGINT,
    expires_at            BIGINT,
    size_class            TEXT NOT NULL,
    vcpus                 DOUBLE PRECISION NOT NULL, -- 0 if unknown
    memory_mib            BIGINT NOT NULL,
    unsized               BOOLEAN NOT NULL,
    hourly                BIGINT, -- pico-dollars; null if unpriced
    increment_ms          BIGINT NOT NULL,
    minimum_ms            BIGINT NOT NULL,
    routed_from           TEXT NOT NULL,
    size_as_routed        BOOLEAN NOT NULL,
    baseline_hourly       BIGINT,
    baseline_increment_ms BIGINT NOT NULL,
    baseline_minimum_ms   BIGINT NOT NULL,
    tags                  TEXT NOT NULL, -- a JSON object
    lone_tags             BIGINT NOT NULL, -- a bit for each tag, in key order, that no other sandbox has
    -- The rest follows from the above. Until a stop comes, it holds what the sandbox will reach without one.
    settles_at            BIGINT, -- when it reaches that; null once stopped
    run_ms                BIGINT NOT NULL,
    cost                  BIGINT NOT NULL,
    saved                 BIGINT NOT NULL,
    run_sample            BOOLEAN NOT NULL,
    lone_key              TEXT, -- the first lone tag, which ranks highest of them
    lone_value            TEXT,
    PRIMARY KEY (org_id, started_at, provider, sandbox_id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX sandboxes_by_id ON sandboxes (org_id, sandbox_id, provider);
CREATE INDEX sandboxes_unstopped ON sandboxes (org_id, started_at, provider, sandbox_id) WHERE settles_at IS NOT NULL;
CREATE INDEX sandboxes_by_settling ON sandboxes (org_id, settles_at) WHERE settles_at IS NOT NULL;
CREATE INDEX sandboxes_run_samples ON sandboxes (org_id, vcpus, memory_mib, started_at, run_ms) WHERE run_sample;
-- In the order of a ranking of tags, within each hour, so that a commit writes few of its pages.
CREATE INDEX sandboxes_lone_ranked ON sandboxes (org_id, (started_at / 3600000), cost DESC, lone_key, lone_value) WHERE lone_tags <> 0;

CREATE TABLE sandbox_early_stops (
    org_id     TEXT NOT NULL,
    sandbox_id TEXT NOT NULL,
    provider   TEXT NOT NULL,
    stopped_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, sandbox_id, provider)
) WITHOUT ROWID;

-- Every distinct tag. While it is lone, the last three columns name its one sandbox; once shared, they are null.
CREATE TABLE sandbox_tags (
    org_id     TEXT NOT NULL,
    tag_key    TEXT NOT NULL,
    tag_value  TEXT NOT NULL,
    started_at BIGINT,
    provider   TEXT,
    sandbox_id TEXT,
    PRIMARY KEY (org_id, tag_key, tag_value)
) WITHOUT ROWID;

-- The sandboxes of each shared tag.
CREATE TABLE sandbox_tag_members (
    org_id     TEXT NOT NULL,
    tag_key    TEXT NOT NULL,
    tag_value  TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    provider   TEXT NOT NULL,
    sandbox_id TEXT NOT NULL,
    PRIMARY KEY (org_id, tag_key, tag_value, started_at, provider, sandbox_id)
) WITHOUT ROWID;

-- Sums over the sandboxes that started in each UTC quarter hour, hour and day.
CREATE TABLE sandbox_sums (
    org_id    TEXT NOT NULL,
    width_ms  BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    provider  TEXT NOT NULL,
    sandboxes BIGINT NOT NULL,
    run_ms    BIGINT NOT NULL,
    cost      BIGINT NOT NULL,
    saved     BIGINT NOT NULL,
    routed    BIGINT NOT NULL,
    running   BIGINT NOT NULL,
    unpriced  BIGINT NOT NULL,
    expired   BIGINT NOT NULL,
    PRIMARY KEY (org_id, width_ms, starts_at, provider)
) WITHOUT ROWID;

-- The same by hour and day for each shared tag. A key's lone tags are pooled in one row, with an empty value.
CREATE TABLE sandbox_tag_sums (
    org_id    TEXT NOT NULL,
    width_ms  BIGINT NOT NULL,
    starts_at BIGINT NOT NULL,
    tag_key   TEXT NOT NULL,
    tag_value TEXT NOT NULL,
    pooled    BOOLEAN NOT NULL,
    sandboxes BIGINT NOT NULL,
    run_ms    BIGINT NOT NULL,
    cost      BIGINT NOT NULL,
    PRIMARY KEY (org_id, width_ms, starts_at, tag_key, tag_value, pooled)
) WITHOUT ROWID;

CREATE TABLE sandbox_failures (
    org_id      TEXT NOT NULL,
    failed_at   BIGINT NOT NULL,
    provider    TEXT NOT NULL,
    decision_id TEXT NOT NULL,
    class       TEXT NOT NULL,
    detail      TEXT NOT NULL,
    PRIMARY KEY (org_id, failed_at, provider, decision_id)
) WITHOUT ROWID;

CREATE TABLE sandbox_notices (
    org_id      TEXT NOT NULL,
    rejected    BOOLEAN NOT NULL,
    id          TEXT NOT NULL, -- rises with time
    received_at BIGINT NOT NULL,
    provider    TEXT NOT NULL,
    sandbox_id  TEXT NOT NULL,
    message     TEXT NOT NULL,
    PRIMARY KEY (org_id, rejected, id)
);
