// Package statementstore keeps closed months and their statements. No row of a closed month is ever changed.
package statementstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// Store is a statements.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over a database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

type closingRow struct {
	OrgID        string                                 `db:"org_id"`
	Product      spend.Product                          `db:"product"`
	GroupBy      string                                 `db:"group_by"`
	Month        billing.Month                          `db:"month"`
	ID           string                                 `db:"id"`
	StartsAt     db.UnixMillis                          `db:"starts_at"`
	EndsAt       db.UnixMillis                          `db:"ends_at"`
	TimeZone     string                                 `db:"time_zone"`
	Markup       statements.Percent                     `db:"markup"`
	ValueMarkups db.JSON[map[string]statements.Percent] `db:"value_markups"`
	Doubts       db.JSON[[]doubtJSON]                   `db:"doubts"`
	FirstNumber  int64                                  `db:"first_number"`
	Count        int64                                  `db:"statement_count"`
	ClosedAt     db.UnixMillis                          `db:"closed_at"`
	ClosedBy     string                                 `db:"closed_by"`
}

// doubtJSON, like all JSON here, holds money as whole billionths, since a number of dollars is read back as a float.
type doubtJSON struct {
	Kind  statements.DoubtKind `json:"kind"`
	Count int64                `json:"count"`
	Cost  *int64               `json:"cost"`
	Names []string             `json:"names,omitempty"`
	Since time.Time            `json:"since,omitzero"`
}

var closingTable = db.NewTable[closingRow]("billing_closings")

func (row closingRow) closing() (statements.Closing, error) {
	zone, err := domain.LoadStoredZone(row.TimeZone)
	if err != nil {
		return statements.Closing{}, err
	}
	return statements.Closing{
		Series:  statements.Series{Product: row.Product, GroupBy: row.GroupBy},
		Month:   row.Month,
		Period:  domain.Period{From: row.StartsAt.Time().In(zone), To: row.EndsAt.Time().In(zone)},
		Markups: statements.Markups{Default: row.Markup, ByValue: row.ValueMarkups.V},
		Doubts: domain.Map(row.Doubts.V, func(d doubtJSON) statements.Doubt {
			return statements.Doubt{Kind: d.Kind, Count: d.Count, Cost: (*pricing.Money)(d.Cost), Names: d.Names, Since: d.Since}
		}),
		ID:          row.ID,
		FirstNumber: row.FirstNumber,
		Count:       row.Count,
		ClosedAt:    row.ClosedAt.Time(),
		ClosedBy:    row.ClosedBy,
	}, nil
}

func (s *Store) Closings(ctx context.Context, orgID string) ([]statements.Closing, error) {
	return listClosings(ctx, s.db, orgID)
}

func listClosings(ctx context.Context, q db.Querier, orgID string) (closings []statements.Closing, err error) {
	err = db.Each(ctx, q, "list closed months", func(row closingRow) error {
		closing, err := row.closing()
		closings = append(closings, closing)
		return err
	}, `SELECT `+closingTable.Columns()+` FROM billing_closings WHERE org_id = ? ORDER BY month, first_number, id`, orgID)
	return closings, err
}

// orgTx is a statements.Tx.
type orgTx struct {
	tx    db.Tx
	orgID string
}

// Lock names the lock that closing a month takes.
func Lock(orgID string) string {
	return "statements " + orgID
}

func (s *Store) Update(ctx context.Context, orgID string, change func(statements.Tx) error) error {
	return s.db.WriteLocked(ctx, Lock(orgID), func(tx db.Tx) error { return change(orgTx{tx: tx, orgID: orgID}) })
}

func (o orgTx) Closings(ctx context.Context) ([]statements.Closing, error) {
	return listClosings(ctx, o.tx, o.orgID)
}

func (o orgTx) Horizon(ctx context.Context, product spend.Product) (domain.Horizon, error) {
	return purge.Horizon(ctx, o.tx, o.orgID, product)
}

func (o orgTx) AddClosing(ctx context.Context, c statements.Closing) error {
	return closingTable.Insert(ctx, o.tx, closingRow{
		OrgID:        o.orgID,
		Product:      c.Product,
		GroupBy:      c.GroupBy,
		Month:        c.Month,
		ID:           c.ID,
		StartsAt:     db.UnixMillis(c.Period.From),
		EndsAt:       db.UnixMillis(c.Period.To),
		TimeZone:     c.Period.To.Location().String(),
		Markup:       c.Markups.Default,
		ValueMarkups: db.AsJSON(c.Markups.ByValue),
		Doubts: db.AsJSON(domain.Map(c.Doubts, func(d statements.Doubt) doubtJSON {
			return doubtJSON{Kind: d.Kind, Count: d.Count, Cost: (*int64)(d.Cost), Names: d.Names, Since: d.Since}
		})),
		FirstNumber: c.FirstNumber,
		Count:       c.Count,
		ClosedAt:    db.UnixMillis(c.ClosedAt),
		ClosedBy:    c.ClosedBy,
	})
}

func (o orgTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, o.tx, changes)
}
