// Package alertstore keeps alerts, their destinations, and the messages that take the one to the other.
package alertstore

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/audit"
	"autopilot/domain/pricing"
)

// rowsPerWrite keeps a transaction short where the work can be split, since events wait for SQLite's one writer.
const rowsPerWrite = 500

// Store is an alert.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

// write runs fn alone among the writers of an organization's alerts.
func (s *Store) write(ctx context.Context, orgID string, fn func(db.Tx) error) error {
	return s.db.WriteLocked(ctx, "alerts "+orgID, fn)
}

// orgTx is an alert.Tx.
type orgTx struct {
	db.Tx
	orgID string
}

func (s *Store) Update(ctx context.Context, orgID string, change func(alert.Tx) error) error {
	return s.write(ctx, orgID, func(tx db.Tx) error { return change(orgTx{Tx: tx, orgID: orgID}) })
}

func (tx orgTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, tx.Tx, changes)
}

type alertRow struct {
	OrgID    string        `db:"org_id"`
	ID       string        `db:"id"`
	Type     alert.Type    `db:"type"`
	KeyHash  string        `db:"key_hash"`
	Title    string        `db:"title"`
	Text     string        `db:"body"`
	Cost     int64         `db:"cost"`
	Path     string        `db:"path"`
	Data     string        `db:"data"`
	RaisedAt db.UnixMillis `db:"raised_at"`
	Until    db.UnixMillis `db:"open_until"`
}

var alertsTable = db.NewTable[alertRow]("alerts", "org_id", "id")

func newAlertRow(orgID string, a alert.Alert) alertRow {
	return alertRow{
		OrgID: orgID, ID: a.ID, Type: a.Type, KeyHash: a.KeyHash, Title: a.Title, Text: a.Text, Cost: int64(a.Cost), Path: a.Path,
		Data: string(a.Data), RaisedAt: db.UnixMillis(a.RaisedAt), Until: db.UnixMillis(a.Until),
	}
}

func (r alertRow) alert() alert.Alert {
	return alert.Alert{
		ID: r.ID, Type: r.Type, KeyHash: r.KeyHash, Title: r.Title, Text: r.Text, Cost: pricing.Money(r.Cost), Path: r.Path,
		Data: json.RawMessage(r.Data), RaisedAt: r.RaisedAt.Time(), Until: r.Until.Time(),
	}
}

func (s *Store) Ends(ctx context.Context, orgID string, ids []string) (map[string]time.Time, error) {
	return readEnds(ctx, s.db, orgID, ids)
}

func readEnds(ctx context.Context, q db.Querier, orgID string, ids []string) (map[string]time.Time, error) {
	type endRow struct {
		ID    string        `db:"id"`
		Until db.UnixMillis `db:"open_until"`
	}
	rows, err := db.SelectIn[endRow](ctx, q, "find known alerts", ids, `SELECT id, open_until FROM alerts WHERE org_id = ? AND id IN`, orgID)
	ends := make(map[string]time.Time, len(rows))
	for _, row := range rows {
		ends[row.ID] = row.Until.Time()
	}
	return ends, err
}

func (s *Store) Extend(ctx context.Context, orgID string, ends map[string]time.Time) error {
	for ids := range slices.Chunk(slices.Collect(maps.Keys(ends)), rowsPerWrite) {
		err := s.write(ctx, orgID, func(tx db.Tx) error {
			for _, id := range ids {
				until := ends[id].UnixMilli()
				err := db.Exec(ctx, tx, "keep an alert open",
					`UPDATE alerts SET open_until = ? WHERE org_id = ? AND id = ? AND open_until < ?`, until, orgID, id, until)
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx orgTx) AddAlerts(ctx context.Context, alerts []alert.Alert) ([]alert.Alert, error) {
	known, err := readEnds(ctx, tx, tx.orgID, domain.Map(alerts, func(a alert.Alert) string { return a.ID }))
	if err != nil {
		return nil, err
	}
	added := slices.DeleteFunc(slices.Clone(alerts), func(a alert.Alert) bool { return !known[a.ID].IsZero() })
	return added, alertsTable.Insert(ctx, tx.Tx, domain.Map(added, func(a alert.Alert) alertRow { return newAlertRow(tx.orgID, a) })...)
}

// isOpen is a condition on alerts, which takes the time twice.
const isOpen = `(open_until > ? AND NOT (type = '` + string(alert.BudgetWarning) + `' AND EXISTS (
	SELECT 1 FROM alerts worse WHERE worse.org_id = alerts.org_id AND worse.key_hash = alerts.key_hash
		AND worse.type = '` + string(alert.BudgetExceeded) + `' AND worse.open_until > ?)))`

const newestFirst = ` ORDER BY raised_at DESC, type, id `

func (s *Store) Open(ctx context.Context, orgID string, now time.Time) ([]alert.Alert, error) {
	rows, err := db.Select[alertRow](ctx, s.db, "list open alerts",
		`SELECT `+alertsTable.Columns()+` FROM alerts`+s.db.IndexedBy("alerts_by_end")+`WHERE org_id = ? AND `+isOpen+newestFirst,
		orgID, now.UnixMilli(), now.UnixMilli())
	return domain.Map(rows, alertRow.alert), err
}

type entryRow struct {
	alertRow
	Status alert.Status `db:"status"`
}

// statusOf is an alert.Status in SQL, which takes the time twice.
const statusOf = `CASE WHEN ` + isOpen + ` THEN 'open' ELSE 'closed' END`

func (s *Store) Alerts(ctx context.Context, orgID string, query alert.Query, now time.Time) (entries []alert.Entry, err error) {
	where := `org_id = ?`
	args := []any{now.UnixMilli(), now.UnixMilli(), orgID}
	if query.Type != "" {
		where += ` AND type = ?`
		args = append(args, query.Type)
	}
	if query.Status != "" {
		where += ` AND ` + statusOf + ` = ?`
		args = append(args, now.UnixMilli(), now.UnixMilli(), query.Status)
	}
	if after := query.After; after != nil {
		where += ` AND raised_at <= ? AND (raised_at < ? OR (type, id) > (?, ?))`
		args = append(args, after.UnixMilli, after.UnixMilli, after.Keys[0], after.Keys[1])
	}

	err = s.db.Read(ctx, func(tx db.Tx) error {
		rows, err := db.Select[entryRow](ctx, tx, "list alerts",
			`SELECT `+alertsTable.Columns()+`, `+statusOf+` AS status FROM alerts WHERE `+where+newestFirst+`LIMIT ?`, append(args, query.Limit)...)
		if err != nil {
			return err
		}
		deliveries, err := readDeliveries(ctx, tx, orgID, domain.Map(rows, func(r entryRow) string { return r.ID }))
		entries = domain.Map(rows, func(r entryRow) alert.Entry {
			return alert.Entry{Alert: r.alert(), Status: r.Status, Deliveries: deliveries[r.ID]}
		})
		return err
	})
	return entries, err
}
