package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

type logRow struct {
	OrgID           string            `db:"org_id"`
	Position        int64             `db:"log_position"`
	ReservationsMet db.JSON[[]string] `db:"reservations_met"`
	Runs            db.JSON[runsJSON] `db:"runs"`
}

var (
	runLog      = db.Log{Table: "sandbox_run_log", Retention: sandbox.LogRetention}
	runLogTable = db.NewTable[logRow](runLog.Table)
)

type runsJSON struct {
	Removed []loggedRun `json:"removed,omitempty"`
	Added   []loggedRun `json:"added,omitempty"`
}

// loggedRun is as much of a run as its cost depends on. Every server decodes every one, so the names are short.
// Times are Unix milliseconds.
type loggedRun struct {
	Provider    string        `json:"p"`
	SandboxID   string        `json:"i"`
	StartedAt   int64         `json:"s"`
	StoppedAt   int64         `json:"e,omitzero"`
	ExpiresAt   int64         `json:"x,omitzero"`
	CapAt       int64         `json:"c,omitzero"`
	Finalized   bool          `json:"f,omitzero"`
	ActiveCPUMS *int64        `json:"a,omitzero"`
	Reserved    pricing.Money `json:"r,omitzero"`
	Terms       *termsJSON    `json:"m,omitzero"`
	Tags        []string      `json:"t,omitzero"` // keys and values in turn
}

func appendLogged(runs []loggedRun, r *sandbox.Run) []loggedRun {
	if r == nil || r.Voided {
		return runs
	}
	logged := loggedRun{
		Provider:    r.Provider,
		SandboxID:   r.ID,
		StartedAt:   r.StartedAt.UnixMilli(),
		StoppedAt:   millisOrZero(r.StoppedAt),
		ExpiresAt:   millisOrZero(r.ExpiresAt),
		CapAt:       millisOrZero(r.CapAt),
		Finalized:   r.Finalized,
		ActiveCPUMS: toMillis(r.ActiveCPU),
		Reserved:    r.Reserved,
	}
	if r.Terms != nil {
		logged.Terms = &encodeTerms(r.Terms).V
	}
	for _, tag := range r.Tags {
		logged.Tags = append(logged.Tags, tag.Key, tag.Value)
	}
	return append(runs, logged)
}

func (l loggedRun) run() sandbox.Run {
	run := sandbox.Run{
		Key:       sandbox.Key{Provider: l.Provider, ID: l.SandboxID},
		StartedAt: timeOrZero(l.StartedAt),
		StoppedAt: timeOrZero(l.StoppedAt),
		ExpiresAt: timeOrZero(l.ExpiresAt),
		CapAt:     timeOrZero(l.CapAt),
		Finalized: l.Finalized,
		ActiveCPU: fromMillis(l.ActiveCPUMS),
		Reserved:  l.Reserved,
	}
	if l.Terms != nil {
		run.Terms = decodeTerms(new(db.AsJSON(*l.Terms)))
	}
	for i := 0; i < len(l.Tags); i += 2 {
		run.Tags = append(run.Tags, sandbox.Tag{Key: l.Tags[i], Value: l.Tags[i+1]})
	}
	return run
}

func millisOrZero(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func timeOrZero(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func (tx *orgTx) MeetReservations(ids []string) {
	tx.reservationsMet = append(tx.reservationsMet, ids...)
}

// appendToLog ends a transaction by logging what it did, if a blocking budget makes any server want to know.
func (tx *orgTx) appendToLog(ctx context.Context) error {
	if len(tx.savedRuns) == 0 && len(tx.reservationsMet) == 0 {
		return nil
	}
	isFollowed, err := db.Get[bool](ctx, tx, "check for a blocking budget",
		`SELECT EXISTS (SELECT 1 FROM budget_sets WHERE org_id = ? AND blocking_since > 0)`, tx.orgID)
	if err != nil || !isFollowed {
		return err
	}

	last, err := runLog.Position(ctx, tx, tx.orgID)
	if err != nil {
		return err
	}
	row := logRow{OrgID: tx.orgID, ReservationsMet: db.AsJSON(tx.reservationsMet)}
	row.Position, err = runLog.Advance(ctx, tx.Tx, tx.orgID, last)
	if err != nil {
		return err
	}
	for _, change := range tx.savedRuns {
		row.Runs.V.Removed = appendLogged(row.Runs.V.Removed, change.Before)
		row.Runs.V.Added = appendLogged(row.Runs.V.Added, change.After)
	}
	return runLogTable.Insert(ctx, tx.Tx, row)
}

func (s *Store) RunLog(ctx context.Context, orgID string, after int64) ([]sandbox.LogEntry, error) {
	rows, err := db.Select[logRow](ctx, s.db, "read the run log",
		`SELECT `+runLogTable.Columns()+` FROM sandbox_run_log WHERE org_id = ? AND log_position > ? ORDER BY log_position`, orgID, after)
	return domain.Map(rows, func(row logRow) sandbox.LogEntry {
		return sandbox.LogEntry{
			Position:        row.Position,
			Removed:         domain.Map(row.Runs.V.Removed, loggedRun.run),
			Added:           domain.Map(row.Runs.V.Added, loggedRun.run),
			ReservationsMet: row.ReservationsMet.V,
		}
	}), err
}
