package db

import (
	"context"
	"time"
)

// Log is a table of each organization's recent entries, which servers follow by position. It has the columns org_id and
// log_position.
//
// A position is a time in microseconds, raised if need be to stay above the last. Old entries can therefore be deleted by
// their key, and a position is not used again after a restore or a failover.
type Log struct {
	Table     string
	Retention time.Duration
}

// Position returns the position of an organization's last entry, or 0.
func (l Log) Position(ctx context.Context, q Querier, orgID string) (int64, error) {
	return Get[int64](ctx, q, "find the end of "+l.Table, `SELECT COALESCE(MAX(log_position), 0) FROM `+l.Table+` WHERE org_id = ?`, orgID)
}

// Advance deletes the entries that are too old, and returns the position for the one after last. The caller must hold a
// lock that keeps the organization's other writers out until it commits, or a follower could pass over an entry.
func (l Log) Advance(ctx context.Context, tx Tx, orgID string, last int64) (int64, error) {
	now := time.Now()
	err := Exec(ctx, tx, "trim "+l.Table, `DELETE FROM `+l.Table+` WHERE org_id = ? AND log_position < ?`, orgID, now.Add(-l.Retention).UnixMicro())
	return max(last+1, now.UnixMicro()), err
}
