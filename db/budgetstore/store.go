// Package budgetstore keeps budgets, their reservations, and the counts of what they have refused.
package budgetstore

import (
	"cmp"
	"context"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/db/sandboxstore"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/budget"
	"autopilot/domain/pricing"
)

// Store is a budget.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

type budgetRow struct {
	OrgID      string                  `db:"org_id"`
	Key        string                  `db:"name_key"`
	Blocks     bool                    `db:"blocks"`
	Definition db.JSON[definitionJSON] `db:"definition"`
}

var budgetsTable = db.NewTable[budgetRow]("budgets", "org_id", "name_key")

// definitionJSON is the stored form of a budget. Its limit is in nano-dollars, and replaces the one in dollars, which would
// lose its last digits if it were large.
type definitionJSON struct {
	budget.Budget
	LimitNanos int64 `json:"limit_nanos,omitzero"`
}

func newDefinition(b budget.Budget) db.JSON[definitionJSON] {
	nanos := int64(b.Limit)
	b.Limit = 0
	return db.AsJSON(definitionJSON{Budget: b, LimitNanos: nanos})
}

func (row budgetRow) budget() budget.Budget {
	b := row.Definition.V.Budget
	b.Limit = pricing.Money(row.Definition.V.LimitNanos)
	return b
}

type stateRow struct {
	OrgID         string `db:"org_id"`
	Version       int64  `db:"version"`
	BlockingSince int64  `db:"blocking_since"`
	TimeZone      string `db:"time_zone"`
}

func (s *Store) State(ctx context.Context, orgID string) (budget.State, error) {
	return readState(ctx, s.db.Priority(), orgID)
}

func readState(ctx context.Context, q db.Querier, orgID string) (budget.State, error) {
	row, err := db.Get[stateRow](ctx, q, "read the state of the budgets", `
		SELECT o.time_zone, COALESCE(s.version, 0) AS version, COALESCE(s.blocking_since, 0) AS blocking_since
		FROM organizations o LEFT JOIN budget_sets s ON s.org_id = o.id WHERE o.id = ?`, orgID)
	return budget.State{Version: row.Version, BlockingSince: row.BlockingSince, Zone: domain.StoredZone(row.TimeZone)}, err
}

func (s *Store) Set(ctx context.Context, orgID string) (set budget.Set, err error) {
	err = s.db.Read(ctx, func(tx db.Tx) error {
		state, err := readState(ctx, tx, orgID)
		if err != nil {
			return err
		}
		rows, err := db.Select[budgetRow](ctx, tx, "list budgets", `SELECT definition FROM budgets WHERE org_id = ? ORDER BY name_key`, orgID)
		set = budget.NewSet(state, domain.Map(rows, budgetRow.budget))
		return err
	})
	return set, err
}

func (s *Store) HasBudgets(ctx context.Context, orgID string) (bool, error) {
	return db.Get[bool](ctx, s.db, "check for budgets", `SELECT EXISTS (SELECT 1 FROM budgets WHERE org_id = ?)`, orgID)
}

func (s *Store) Budget(ctx context.Context, orgID, key string) (*budget.Budget, error) {
	return findBudget(ctx, s.db, orgID, key)
}

func findBudget(ctx context.Context, q db.Querier, orgID, key string) (*budget.Budget, error) {
	row, found, err := db.Find[budgetRow](ctx, q, "find a budget", `SELECT definition FROM budgets WHERE org_id = ? AND name_key = ?`, orgID, key)
	if !found {
		return nil, err
	}
	return new(row.budget()), nil
}

func (s *Store) Orgs(ctx context.Context) (map[string]bool, error) {
	rows, err := db.Select[stateRow](ctx, s.db, "list organizations with budgets", `SELECT org_id, blocking_since FROM budget_sets`)
	orgs := make(map[string]bool, len(rows))
	for _, row := range rows {
		orgs[row.OrgID] = row.BlockingSince > 0
	}
	return orgs, err
}

// orgTx is a budget.Tx.
type orgTx struct {
	db.Tx
	orgID string
}

func (s *Store) Update(ctx context.Context, orgID string, change func(budget.Tx) error) error {
	return s.db.WriteLocked(ctx, sandboxstore.Lock(orgID), func(tx db.Tx) error {
		org := orgTx{Tx: tx, orgID: orgID}
		if err := change(org); err != nil {
			return err
		}
		return org.advanceVersion(ctx)
	})
}

func (tx orgTx) advanceVersion(ctx context.Context) error {
	state, err := readState(ctx, tx, tx.orgID)
	if err != nil {
		return err
	}
	blocks, err := db.Get[bool](ctx, tx, "check for a blocking budget",
		`SELECT EXISTS (SELECT 1 FROM budgets`+tx.IndexedBy("budgets_that_block")+`WHERE org_id = ? AND blocks)`, tx.orgID)
	if err != nil {
		return err
	}

	state.Version++
	state.BlockingSince = cmp.Or(state.BlockingSince, state.Version)
	if !blocks {
		state.BlockingSince = 0
	}
	return db.Exec(ctx, tx, "save the state of the budgets", `
		INSERT INTO budget_sets (org_id, version, blocking_since) VALUES (?, ?, ?)
		ON CONFLICT (org_id) DO UPDATE SET version = excluded.version, blocking_since = excluded.blocking_since`,
		tx.orgID, state.Version, state.BlockingSince)
}

func (tx orgTx) Budget(ctx context.Context, key string) (*budget.Budget, error) {
	return findBudget(ctx, tx, tx.orgID, key)
}

func (tx orgTx) Count(ctx context.Context) (int, error) {
	return db.Get[int](ctx, tx, "count budgets", `SELECT COUNT(*) FROM budgets WHERE org_id = ?`, tx.orgID)
}

func (tx orgTx) Save(ctx context.Context, budgets ...budget.Budget) error {
	return budgetsTable.Upsert(ctx, tx.Tx, domain.Map(budgets, func(b budget.Budget) budgetRow {
		return budgetRow{OrgID: tx.orgID, Key: b.Key(), Blocks: b.Blocks(), Definition: newDefinition(b)}
	})...)
}

func (tx orgTx) Delete(ctx context.Context, key string) error {
	err := db.Exec(ctx, tx, "delete a budget's refusals", `DELETE FROM budget_refusals WHERE org_id = ? AND name_key = ?`, tx.orgID, key)
	if err != nil {
		return err
	}
	return db.Exec(ctx, tx, "delete a budget", `DELETE FROM budgets WHERE org_id = ? AND name_key = ?`, tx.orgID, key)
}

func (tx orgTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, tx.Tx, changes)
}
