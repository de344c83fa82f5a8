package main

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const plainSchema = `
	CREATE TABLE sandboxes (
		id INTEGER PRIMARY KEY, provider TEXT, sandbox_id TEXT, started_at INTEGER, run_ms INTEGER, cost INTEGER,
		UNIQUE (provider, sandbox_id));
	CREATE INDEX sandboxes_by_start ON sandboxes (started_at);
	CREATE TABLE tags (sandbox INTEGER, key TEXT, value TEXT, PRIMARY KEY (sandbox, key)) WITHOUT ROWID;`

// plainStore is the baseline: the obvious tables, with the server's durability and cache. It is also the check on the server's figures.
type plainStore struct {
	*sqlx.DB
}

func openPlain(ctx context.Context, path string) (*plainStore, error) {
	database, err := sqlx.Open(string(db.SQLite), path+"?_journal_mode=WAL&_synchronous=FULL&_cache_size=-32768&_stmt_cache_size=16")
	if err != nil {
		return nil, err
	}
	database.SetMaxOpenConns(1)
	if _, err := database.ExecContext(ctx, plainSchema); err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return &plainStore{database}, nil
}

// insert commits finished sandboxes. It takes no context, since the driver would spend a goroutine a statement on watching it.
func (p *plainStore) insert(batch []life) error {
	tx, err := p.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after Commit this does nothing
	for _, l := range batch {
		run := l.endsAt.Sub(l.startedAt)
		var cost pricing.Money
		if terms := pricing.Embedded().Sandbox(l.provider).Terms(sandbox.SizeNamed(l.size).Shape); terms != nil {
			cost = terms.Cost(run)
		}
		added, err := tx.Exec(`INSERT INTO sandboxes VALUES (NULL, ?, ?, ?, ?, ?)`, l.provider, l.id, l.startedAt.UnixMilli(), run.Milliseconds(), int64(cost))
		if err != nil {
			return err
		}
		id, _ := added.LastInsertId() // SQLite always has one
		if _, err := tx.Exec(`INSERT INTO tags VALUES (?1, 'agent', ?2), (?1, 'customer', ?3), (?1, 'run', ?4)`, id, l.agent, l.customer, l.run); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// report is the part of the Managed report that the plain SQL works out too.
type report struct {
	ByProvider []reportRow `json:"by_provider"`
	ByTag      []reportRow `json:"by_tag"`
	Groups     []reportRow `json:"groups"`
}

type reportRow struct {
	Provider, Key, Value string
	Sandboxes            int64
	Cost                 pricing.Money `json:"estimated_cost_usd"`
}

// report covers the sandboxes of a period that meet a further SQL condition.
func (p *plainStore) report(ctx context.Context, within period, condition string) (r report, err error) {
	err = p.SelectContext(ctx, &r.ByProvider, `
		SELECT provider, COUNT(*) AS sandboxes, SUM(cost) AS cost FROM sandboxes
		WHERE started_at >= ? AND started_at < ? AND `+condition+` GROUP BY provider ORDER BY 3 DESC, provider`,
		within.from.UnixMilli(), within.to.UnixMilli())
	if err == nil {
		r.ByTag, err = p.topTags(ctx, within, condition)
	}
	return r, err
}

func (p *plainStore) topTags(ctx context.Context, within period, condition string) (rows []reportRow, err error) {
	err = p.SelectContext(ctx, &rows, `
		SELECT key, value, COUNT(*) AS sandboxes, SUM(cost) AS cost FROM sandboxes JOIN tags ON sandbox = id
		WHERE started_at >= ? AND started_at < ? AND `+condition+` GROUP BY key, value ORDER BY 4 DESC, key, value LIMIT 50`,
		within.from.UnixMilli(), within.to.UnixMilli())
	return rows, err
}
