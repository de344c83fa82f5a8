package sandboxstore

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	selectRates      = `SELECT rate FROM sandbox_rates WHERE org_id = ? ORDER BY provider`
	repricingColumns = "prices, discount_percent, since_at, until_at, reached_at, reached_provider, reached_id"
)

func (s *Store) Rates(ctx context.Context, orgID string) ([]sandbox.Rate, error) {
	return db.SelectJSON[sandbox.Rate](ctx, s.db.Conn, selectRates, orgID)
}

func (l *ledger) Rates(ctx context.Context) ([]sandbox.Rate, error) {
	return db.SelectJSON[sandbox.Rate](ctx, l.tx.Conn, selectRates, l.orgID)
}

func (l *ledger) SaveRate(ctx context.Context, rate sandbox.Rate) error {
	_, err := l.tx.Exec(ctx, `
		INSERT INTO sandbox_rates (org_id, provider, rate) VALUES (?, ?, ?)
		ON CONFLICT (org_id, provider) DO UPDATE SET rate = excluded.rate`, l.orgID, rate.Provider, db.AsJSON(rate))
	return err
}

func (l *ledger) DeleteRate(ctx context.Context, provider string) error {
	_, err := l.tx.Exec(ctx, `DELETE FROM sandbox_rates WHERE org_id = ? AND provider = ?`, l.orgID, provider)
	return err
}

func (s *Store) Repricings(ctx context.Context) ([]sandbox.Repricing, error) {
	return readRepricings(ctx, s.db.Conn, "ORDER BY org_id, provider")
}

func (l *ledger) Repricing(ctx context.Context, provider string) (*sandbox.Repricing, error) {
	found, err := readRepricings(ctx, l.tx.Conn, "WHERE org_id = ? AND provider = ?", l.orgID, provider)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func readRepricings(ctx context.Context, q db.Conn, clauses string, args ...any) (found []sandbox.Repricing, err error) {
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var r sandbox.Repricing
		var prices db.JSON[pricing.SandboxProvider]
		var discount float64
		var since, until, reached int64
		err := rows.Scan(&r.OrgID, &r.Provider, &prices, &discount, &since, &until, &reached, &r.Reached.Provider, &r.Reached.ID)
		r.Prices = prices.V
		r.Since = time.UnixMilli(since)
		r.Until = time.UnixMilli(until)
		r.Reached.StartedAt = time.UnixMilli(reached)
		r.Prices.DiscountPercent = discount
		found = append(found, r)
		return err
	}, "SELECT org_id, provider, "+repricingColumns+" FROM sandbox_repricings "+clauses, args...)
	return found, err
}

func (l *ledger) SaveRepricing(ctx context.Context, r sandbox.Repricing) error {
	return l.tx.InsertRows(ctx, "INSERT INTO sandbox_repricings (org_id, provider, "+repricingColumns+")",
		"ON CONFLICT (org_id, provider) DO UPDATE SET "+db.Replacing(repricingColumns), [][]any{{
			l.orgID, r.Provider, db.AsJSON(r.Prices), r.Prices.DiscountPercent,
			db.Bound(r.Since), db.Bound(r.Until), db.Bound(r.Reached.StartedAt), r.Reached.Provider, r.Reached.ID,
		}})
}

func (l *ledger) DeleteRepricing(ctx context.Context, provider string) error {
	_, err := l.tx.Exec(ctx, `DELETE FROM sandbox_repricings WHERE org_id = ? AND provider = ?`, l.orgID, provider)
	return err
}
