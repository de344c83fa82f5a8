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

// plainStore is the baseline: simple tables with no rollups, and the server's durability and cache settings.
// The server's figures are also checked against it.
type plainStore struct {
	*sqlx.DB
}

func openPlain(ctx context.Context, path string) (*plainStore, error) {
	database, err := sqlx.Open(string(db.SQLite), path+"?_journal_mode=WAL&_synchronous=FULL&_cache_size=-16384&_stmt_cache_size=16")
	if err != nil {
		return nil, err
	}
	database.SetMaxOpenConns(1)
	if _, err := database.ExecContext(ctx, plainSchema); err != nil {
		return nil, errors.Join(err, database.Close())
	}
	return &plainStore{DB: database}, nil
}

// insert commits finished sandboxes. It takes no context, since the driver would spend a goroutine a statement on watching it.
func (p *plainStore) insert(batch []sampleSandbox) error {
	tx, err := p.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after Commit this does nothing
	for _, s := range batch {
		run := s.endsAt.Sub(s.startedAt)
		var cost pricing.Money
		tariff := pricing.Tariff{SandboxProvider: pricing.Embedded().Sandbox(s.provider)}
		if terms := tariff.Terms(sandbox.SizeNamed(s.size).Shape, pricing.GPU{}); terms != nil {
			cost = terms.Cost(run)
		}
		added, err := tx.Exec(`INSERT INTO sandboxes VALUES (NULL, ?, ?, ?, ?, ?)`,
			s.provider, s.id, s.startedAt.UnixMilli(), run.Milliseconds(), int64(cost))
		if err != nil {
			return err
		}
		id, _ := added.LastInsertId() // SQLite always returns an id.
		_, err = tx.Exec(`INSERT INTO tags VALUES (?1, 'agent', ?2), (?1, 'customer', ?3), (?1, 'run', ?4)`,
			id, s.agent, s.customer, s.run)
		if err != nil {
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

// accruedInPeriod selects the sandboxes that ran from ?1 to ?2, with the cost that accrued in that time.
const accruedInPeriod = `(
	SELECT id, provider, started_at >= ?1 AS started,
		cost * MIN(?2 - started_at, run_ms) / run_ms - cost * MAX(?1 - started_at, 0) / run_ms AS cost
	FROM sandboxes WHERE started_at < ?2 AND started_at + run_ms > ?1)`

// providers sums by provider the sandboxes of a period that meet a further SQL condition.
func (p *plainStore) providers(ctx context.Context, within period, condition string) (rows []reportRow, err error) {
	err = p.SelectContext(ctx, &rows, `
		SELECT provider, SUM(started) AS sandboxes, SUM(cost) AS cost FROM `+accruedInPeriod+`
		WHERE `+condition+` GROUP BY provider ORDER BY 3 DESC, provider`, within.from.UnixMilli(), within.to.UnixMilli())
	return rows, err
}

func (p *plainStore) topTags(ctx context.Context, within period, condition string) (rows []reportRow, err error) {
	err = p.SelectContext(ctx, &rows, `
		SELECT key, value, SUM(started) AS sandboxes, SUM(cost) AS cost FROM `+accruedInPeriod+` JOIN tags ON sandbox = id
		WHERE `+condition+` GROUP BY key, value ORDER BY 4 DESC, key, value LIMIT 50`, within.from.UnixMilli(), within.to.UnixMilli())
	return rows, err
}

// withTopTags is the report with by_tag.
func (p *plainStore) withTopTags(ctx context.Context, within period, condition string) (r report, err error) {
	if r.ByProvider, err = p.providers(ctx, within, condition); err != nil {
		return r, err
	}
	r.ByTag, err = p.topTags(ctx, within, condition)
	return r, err
}

// byCustomer is the report with groups, and without by_tag.
func (p *plainStore) byCustomer(ctx context.Context, within period, condition string) (r report, err error) {
	if r.ByProvider, err = p.providers(ctx, within, condition); err != nil {
		return r, err
	}
	r.ByTag = []reportRow{}
	r.Groups, err = p.topTags(ctx, within, "key = 'customer' AND "+condition)
	return r, err
}
