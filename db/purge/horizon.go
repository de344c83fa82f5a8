// Package purge is what the stores share in order to delete old rows: a product's horizon, and a walk through a table in
// steps that are short enough to hold nothing up.
package purge

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/spend"
)

// Horizon returns how far a product has been purged.
func Horizon(ctx context.Context, q db.Querier, orgID string, product spend.Product) (domain.Horizon, error) {
	before, _, err := db.Find[db.UnixMillis](ctx, q, "read what has been purged",
		`SELECT purged_before FROM retention_purges WHERE org_id = ? AND product = ?`, orgID, product)
	return domain.Horizon{Time: before.Time()}, err
}

// FirstAt returns the time of a product's first run or job, purged or not. selectStored takes the organization, and selects
// the time of the first one that is still stored.
func FirstAt(ctx context.Context, q db.Querier, orgID string, product spend.Product, selectStored string) (db.UnixMillis, error) {
	return db.Get[db.UnixMillis](ctx, q, "find the first use of "+string(product), `
		SELECT MIN(first_at) FROM (SELECT first_at FROM retention_purges WHERE org_id = ? AND product = ? UNION ALL `+selectStored+`) AS firsts`,
		orgID, product, orgID)
}
