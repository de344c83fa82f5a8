-- +goose Up

-- The latest episode of each thing that the monitors have found, so that one episode is one alert.
CREATE TABLE monitor_episodes (
    org_id     TEXT NOT NULL REFERENCES organizations (id),
    subject    TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL, -- written about once a minute
    hourly     BIGINT NOT NULL, -- what it cost an hour when it started, where that matters
    PRIMARY KEY (org_id, subject)
);

-- The hours in which a key, feed or webhook reported, and the minutes in which it was refused, sampled from its last-seen times.
CREATE TABLE source_activity (
    org_id    TEXT NOT NULL REFERENCES organizations (id),
    source    TEXT NOT NULL,
    refused   BOOLEAN NOT NULL,
    starts_at BIGINT NOT NULL,
    PRIMARY KEY (org_id, source, refused, starts_at)
);
