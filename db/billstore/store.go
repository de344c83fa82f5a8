// Package billstore keeps providers' bills.
package billstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
)

// Store is a bills.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over a database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

type importRow struct {
	ID        string        `db:"id"`
	OrgID     string        `db:"org_id"`
	Staged    bool          `db:"staged"`
	UpdatedAt db.UnixMillis `db:"updated_at"`
	Name      string        `db:"name"`
	Kind      bills.Kind    `db:"kind"`
	DayCount  int           `db:"day_count"`
}

type dayRow struct {
	OrgID         string        `db:"org_id"`
	Day           db.UnixMillis `db:"day"`
	Provider      string        `db:"provider"`
	WholeMonth    bool          `db:"whole_month"`
	ImportID      string        `db:"import_id"`
	Rows          int64         `db:"row_count"`
	Gross         int64         `db:"gross"`
	Billed        int64         `db:"billed"`
	BilledUnknown bool          `db:"billed_unknown"`
	Magnitude     int64         `db:"magnitude"`
}

var (
	importsTable = db.NewTable[importRow]("bill_imports")
	daysTable    = db.NewTable[dayRow]("bill_days")
)

func (row dayRow) total() bills.DayTotal {
	return bills.DayTotal{
		ProviderDay: bills.ProviderDay{Provider: row.Provider, Day: row.Day.Time()}, WholeMonth: row.WholeMonth, Rows: row.Rows,
		Gross: pricing.Money(row.Gross), Billed: pricing.Money(row.Billed), BilledUnknown: row.BilledUnknown, Magnitude: pricing.Money(row.Magnitude),
	}
}

func (s *Store) Imports(ctx context.Context, orgID string) (imports []bills.StoredImport, err error) {
	err = s.db.Read(ctx, func(tx db.Tx) error {
		imports, err = orgTx{Tx: tx, orgID: orgID}.Imports(ctx)
		return err
	})
	return imports, err
}

func (s *Store) Days(ctx context.Context, orgID string) ([]time.Time, error) {
	days, err := db.Select[int64](ctx, s.db, "list billed days", `SELECT DISTINCT day FROM bill_days WHERE org_id = ? ORDER BY day DESC`, orgID)
	return domain.Map(days, func(day int64) time.Time { return time.UnixMilli(day).UTC() }), err
}

// orgTx is a bills.Tx.
type orgTx struct {
	db.Tx
	orgID string
}

func (s *Store) Update(ctx context.Context, orgID string, change func(bills.Tx) error) error {
	return s.db.WriteLocked(ctx, "bills "+orgID, func(tx db.Tx) error {
		return change(orgTx{Tx: tx, orgID: orgID})
	})
}

func (tx orgTx) Imports(ctx context.Context) ([]bills.StoredImport, error) {
	days := map[string][]bills.DayTotal{}
	collect := func(row dayRow) error {
		days[row.ImportID] = append(days[row.ImportID], row.total())
		return nil
	}
	err := db.Each(ctx, tx, "list the days of bills", collect, `SELECT `+daysTable.Columns()+` FROM bill_days WHERE org_id = ?`, tx.orgID)
	if err != nil {
		return nil, err
	}

	rows, err := db.Select[importRow](ctx, tx, "list bills", `
		SELECT `+importsTable.Columns()+` FROM bill_imports i
		WHERE org_id = ? AND EXISTS (SELECT 1 FROM bill_days d WHERE d.import_id = i.id)
		ORDER BY updated_at DESC, id DESC`, tx.orgID)
	return domain.Map(rows, func(row importRow) bills.StoredImport {
		return bills.StoredImport{ID: row.ID, Name: row.Name, Kind: row.Kind, At: row.UpdatedAt.Time(), Days: days[row.ID], DayCount: row.DayCount}
	}), err
}

func (tx orgTx) Withdraw(ctx context.Context, days []bills.DayTotal) error {
	for _, total := range days {
		err := db.Exec(ctx, tx, "withdraw a bill's day",
			`DELETE FROM bill_days WHERE org_id = ? AND day = ? AND provider = ?`, tx.orgID, db.UnixMillis(total.Day), total.Provider)
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx orgTx) Publish(ctx context.Context, bill bills.StoredImport) error {
	changed, err := db.ExecCount(ctx, tx, "publish a bill",
		`UPDATE bill_imports SET staged = FALSE, updated_at = ?, name = ?, kind = ?, day_count = ? WHERE id = ? AND staged`,
		db.UnixMillis(bill.At), bill.Name, bill.Kind, bill.DayCount, bill.ID)
	if err != nil {
		return err
	}
	if changed == 0 {
		return bills.ErrAbandoned
	}

	return daysTable.Insert(ctx, tx.Tx, domain.Map(bill.Days, func(total bills.DayTotal) dayRow {
		return dayRow{
			OrgID: tx.orgID, Day: db.UnixMillis(total.Day), Provider: total.Provider, WholeMonth: total.WholeMonth, ImportID: bill.ID, Rows: total.Rows,
			Gross: int64(total.Gross), Billed: int64(total.Billed), BilledUnknown: total.BilledUnknown, Magnitude: int64(total.Magnitude),
		}
	})...)
}

func (tx orgTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, tx.Tx, changes)
}
