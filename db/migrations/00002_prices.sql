-- +goose Up

-- Entries laid over the price books that the binary embeds.
CREATE TABLE price_imports (
    kind        TEXT NOT NULL,
    name        TEXT NOT NULL,
    entry       TEXT NOT NULL, -- JSON
    holds_until TEXT NOT NULL, -- a date; an embedded entry with a later one wins
    PRIMARY KEY (kind, name)
);
