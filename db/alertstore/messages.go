package alertstore

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/db"
	"autopilot/db/queue"
	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/task"
)

// These match the partial indexes, which a placeholder for the state would not.
const (
	wherePending = ` WHERE org_id = ? AND destination_id = ? AND state = 'pending' `
	whereWaiting = ` WHERE org_id = ? AND destination_id = ? AND message_id = '' `
)

// messageHead is a message without its content, which can be large.
type messageHead struct {
	ID              string        `db:"id"`
	DestinationID   string        `db:"destination_id"`
	DestinationName string        `db:"destination_name"`
	Type            alert.Type    `db:"type"`
	Title           string        `db:"title"`
	Alerts          int           `db:"alerts"`
	CreatedAt       db.UnixMillis `db:"created_at"`
	Position        int           `db:"position"`
	State           alert.State   `db:"state"`
	Attempts        int           `db:"attempts"`
	AttemptedAt     db.UnixMillis `db:"attempted_at"`
	NextAttemptAt   db.UnixMillis `db:"next_attempt_at"`
	HTTPStatus      int           `db:"http_status"`
	Problem         string        `db:"problem"`
}

type messageRow struct {
	OrgID string `db:"org_id"`
	messageHead
	Content db.JSON[alert.Content] `db:"content"`
}

type deliveryRow struct {
	OrgID         string `db:"org_id"`
	AlertID       string `db:"alert_id"`
	DestinationID string `db:"destination_id"`
	MessageID     string `db:"message_id"`
}

var (
	messagesTable   = db.NewTable[messageRow]("alert_messages", "org_id", "id")
	deliveriesTable = db.NewTable[deliveryRow]("alert_deliveries", "org_id", "alert_id", "destination_id")
	headColumns     = strings.Join(db.ColumnNames[messageHead](), ", ")
)

func newMessageHead(m alert.Message) messageHead {
	return messageHead{
		ID: m.ID, DestinationID: m.DestinationID, DestinationName: m.DestinationName, Type: m.Type, Title: m.Title, Alerts: m.Alerts,
		CreatedAt: db.UnixMillis(m.CreatedAt), Position: m.Position, State: m.State, Attempts: m.Attempts,
		AttemptedAt: db.UnixMillis(m.AttemptedAt), NextAttemptAt: db.UnixMillis(m.NextAttemptAt), HTTPStatus: m.HTTPStatus, Problem: m.Problem,
	}
}

func (h messageHead) message() alert.Message {
	return alert.Message{
		ID: h.ID, DestinationID: h.DestinationID, DestinationName: h.DestinationName, Type: h.Type, Title: h.Title, Alerts: h.Alerts,
		CreatedAt: h.CreatedAt.Time(), Position: h.Position, State: h.State, Attempts: h.Attempts,
		AttemptedAt: h.AttemptedAt.Time(), NextAttemptAt: h.NextAttemptAt.Time(), HTTPStatus: h.HTTPStatus, Problem: h.Problem,
	}
}

func (tx orgTx) Enqueue(ctx context.Context, destinationID string, alerts []alert.Alert) error {
	if err := tx.saveDeliveries(ctx, destinationID, "", alerts); err != nil {
		return err
	}
	return tx.wake(ctx, destinationID)
}

func (tx orgTx) saveDeliveries(ctx context.Context, destinationID, messageID string, alerts []alert.Alert) error {
	return deliveriesTable.Upsert(ctx, tx.Tx, domain.Map(alerts, func(a alert.Alert) deliveryRow {
		return deliveryRow{OrgID: tx.orgID, AlertID: a.ID, DestinationID: destinationID, MessageID: messageID}
	})...)
}

func (tx orgTx) wake(ctx context.Context, destinationID string) error {
	return queue.Enqueue(ctx, tx.Tx, task.Task{Kind: alert.DeliverTask, OrgID: tx.orgID, Key: destinationID})
}

// Waiting orders types backward, which puts a budget's warning before its end.
func (tx orgTx) Waiting(ctx context.Context, destinationID string) ([]alert.Alert, error) {
	rows, err := db.Select[alertRow](ctx, tx, "list a destination's waiting alerts", `
		SELECT `+alertsTable.Columns()+` FROM alerts
		WHERE (org_id, id) IN (SELECT org_id, alert_id FROM alert_deliveries`+tx.IndexedBy("alert_deliveries_waiting")+whereWaiting+`)
		ORDER BY raised_at, type DESC, id`, tx.orgID, destinationID)
	return domain.Map(rows, alertRow.alert), err
}

func (tx orgTx) RetryNow(ctx context.Context, destinationID string, now time.Time) error {
	err := db.Exec(ctx, tx, "make messages due", `UPDATE alert_messages SET next_attempt_at = ?`+wherePending, now.UnixMilli(), tx.orgID, destinationID)
	if err != nil {
		return err
	}
	return tx.wake(ctx, destinationID)
}

func (tx orgTx) AddMessage(ctx context.Context, m alert.Message, alerts []alert.Alert) error {
	if err := messagesTable.Insert(ctx, tx.Tx, messageRow{OrgID: tx.orgID, messageHead: newMessageHead(m), Content: db.AsJSON(m.Content)}); err != nil {
		return err
	}
	return tx.saveDeliveries(ctx, m.DestinationID, m.ID, alerts)
}

func (tx orgTx) UpdateMessage(ctx context.Context, m alert.Message) error {
	return db.Exec(ctx, tx, "update a message", `
		UPDATE alert_messages SET state = ?, attempts = ?, attempted_at = ?, next_attempt_at = ?, http_status = ?, problem = ?,
			content = CASE WHEN ? THEN content ELSE '{}' END
		WHERE org_id = ? AND id = ? AND state = 'pending'`,
		m.State, m.Attempts, db.UnixMillis(m.AttemptedAt), db.UnixMillis(m.NextAttemptAt), m.HTTPStatus, m.Problem,
		m.State == alert.Pending, tx.orgID, m.ID)
}

func (tx orgTx) CountMessages(ctx context.Context, destinationID string, since time.Time) (int, error) {
	return db.Get[int](ctx, tx, "count a destination's messages",
		`SELECT COUNT(*) FROM alert_messages WHERE org_id = ? AND destination_id = ? AND created_at > ?`, tx.orgID, destinationID, since.UnixMilli())
}

func (tx orgTx) NextMessage(ctx context.Context, destinationID string, now time.Time) (*alert.Message, error) {
	row, found, err := db.Find[messageRow](ctx, tx, "find a destination's next message", `
		SELECT `+messagesTable.Columns()+` FROM alert_messages WHERE org_id = ? AND id = (
			SELECT id FROM alert_messages`+tx.IndexedBy("alert_messages_pending")+wherePending+`
			ORDER BY CASE WHEN next_attempt_at > ? THEN 3 WHEN attempts = 1 THEN 0 WHEN attempts = 0 THEN 1 ELSE 2 END,
				next_attempt_at, created_at, position
			LIMIT 1)`, tx.orgID, tx.orgID, destinationID, now.UnixMilli())
	if !found {
		return nil, err
	}
	m := row.message()
	m.Content = row.Content.V
	return &m, nil
}

func (s *Store) Messages(ctx context.Context, orgID string, query alert.MessageQuery) ([]alert.Message, error) {
	where := `org_id = ?`
	args := []any{orgID}
	if query.Type != "" {
		where += ` AND type = ?`
		args = append(args, query.Type)
	}
	if query.State != "" {
		where += ` AND state = ?`
		args = append(args, query.State)
	}
	if query.After != nil {
		where += ` AND (created_at, id) < (?, ?)`
		args = append(args, query.After.UnixMilli, query.After.Keys[0])
	}
	heads, err := db.Select[messageHead](ctx, s.db, "list messages",
		`SELECT `+headColumns+` FROM alert_messages WHERE `+where+` ORDER BY created_at DESC, id DESC LIMIT ?`, append(args, query.Limit)...)
	return domain.Map(heads, messageHead.message), err
}

// readDeliveries returns the messages of each alert, by the alert's id.
func readDeliveries(ctx context.Context, tx db.Tx, orgID string, alertIDs []string) (map[string][]alert.Message, error) {
	rows, err := db.SelectIn[deliveryRow](ctx, tx, "list deliveries", alertIDs,
		`SELECT `+deliveriesTable.Columns()+` FROM alert_deliveries WHERE org_id = ? AND alert_id IN`, orgID)
	if err != nil {
		return nil, err
	}
	messageIDs := slices.Compact(slices.Sorted(slices.Values(domain.Map(rows, func(r deliveryRow) string { return r.MessageID }))))
	heads, err := db.SelectIn[messageHead](ctx, tx, "find the messages of alerts", messageIDs,
		`SELECT `+headColumns+` FROM alert_messages WHERE org_id = ? AND id IN`, orgID)
	if err != nil {
		return nil, err
	}
	destinations, err := readDestinations(ctx, tx, orgID)
	if err != nil {
		return nil, err
	}

	type key struct{ destinationID, messageID string }
	messages := map[key]alert.Message{}
	for _, d := range destinations {
		messages[key{d.ID, ""}] = alert.Message{DestinationID: d.ID, DestinationName: d.Name, State: alert.Pending}
	}
	for _, head := range heads {
		messages[key{head.DestinationID, head.ID}] = head.message()
	}
	byAlert := map[string][]alert.Message{}
	for _, row := range rows {
		if m, found := messages[key{row.DestinationID, row.MessageID}]; found {
			byAlert[row.AlertID] = append(byAlert[row.AlertID], m)
		}
	}
	for _, deliveries := range byAlert {
		slices.SortFunc(deliveries, func(a, b alert.Message) int { return strings.Compare(a.DestinationName, b.DestinationName) })
	}
	return byAlert, nil
}
