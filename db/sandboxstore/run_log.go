package sandboxstore

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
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
	Runs            []byte            `db:"runs"`
}

var (
	runLog      = db.Log{Table: "sandbox_run_log", Retention: sandbox.LogRetention}
	runLogTable = db.NewTable[logRow](runLog.Table)
)

// loggedRuns is stored with gob. Creates wait while it is decoded, and JSON takes several times as long.
type loggedRuns struct {
	Removed []loggedRun
	Added   []loggedRun
}

// loggedRun is as much of a run as its cost depends on. Times are Unix milliseconds.
type loggedRun struct {
	Provider, SandboxID                    string
	StartedAt, StoppedAt, ExpiresAt, CapAt int64
	Finalized                              bool
	// These two have flags, since gob would read a pointer to zero back as nil.
	HasActiveCPU bool
	ActiveCPU    time.Duration
	HasTerms     bool
	Terms        pricing.Terms
	Reserved     pricing.Money
	Tags         sandbox.Tags
}

func appendLogged(runs []loggedRun, r *sandbox.Run) []loggedRun {
	if r == nil || r.Voided {
		return runs
	}
	return append(runs, loggedRun{
		Provider:     r.Provider,
		SandboxID:    r.ID,
		StartedAt:    r.StartedAt.UnixMilli(),
		StoppedAt:    millisOrZero(r.StoppedAt),
		ExpiresAt:    millisOrZero(r.ExpiresAt),
		CapAt:        millisOrZero(r.CapAt),
		Finalized:    r.Finalized,
		HasActiveCPU: r.ActiveCPU != nil,
		ActiveCPU:    domain.OrZero(r.ActiveCPU),
		HasTerms:     r.Terms != nil,
		Terms:        domain.OrZero(r.Terms),
		Reserved:     r.Reserved,
		Tags:         r.Tags,
	})
}

func (l loggedRun) run() sandbox.Run {
	run := sandbox.Run{
		Key:       sandbox.Key{Provider: l.Provider, ID: l.SandboxID},
		StartedAt: timeOrZero(l.StartedAt),
		StoppedAt: timeOrZero(l.StoppedAt),
		ExpiresAt: timeOrZero(l.ExpiresAt),
		CapAt:     timeOrZero(l.CapAt),
		Finalized: l.Finalized,
		Reserved:  l.Reserved,
		Tags:      l.Tags,
	}
	if l.HasActiveCPU {
		run.ActiveCPU = new(l.ActiveCPU)
	}
	if l.HasTerms {
		run.Terms = new(l.Terms)
	}
	return run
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
	row.Runs, err = encodeRuns(tx.savedRuns)
	if err != nil {
		return err
	}
	return runLogTable.Insert(ctx, tx.Tx, row)
}

func encodeRuns(changes []sandbox.RunChange) ([]byte, error) {
	var runs loggedRuns
	for _, change := range changes {
		runs.Removed = appendLogged(runs.Removed, change.Before)
		runs.Added = appendLogged(runs.Added, change.After)
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(runs)
	return encoded.Bytes(), err
}

func (s *Store) RunLog(ctx context.Context, orgID string, after int64) ([]sandbox.LogEntry, error) {
	rows, err := db.Select[logRow](ctx, s.db.Priority(), "read the run log",
		`SELECT `+runLogTable.Columns()+` FROM sandbox_run_log WHERE org_id = ? AND log_position > ? ORDER BY log_position`, orgID, after)

	entries := make([]sandbox.LogEntry, len(rows))
	for i, row := range rows {
		var runs loggedRuns
		if err := gob.NewDecoder(bytes.NewReader(row.Runs)).Decode(&runs); err != nil {
			return nil, fmt.Errorf("decode the run log: %w", err)
		}
		entries[i] = sandbox.LogEntry{
			Position:        row.Position,
			Removed:         domain.Map(runs.Removed, loggedRun.run),
			Added:           domain.Map(runs.Added, loggedRun.run),
			ReservationsMet: row.ReservationsMet.V,
		}
	}
	return entries, err
}
