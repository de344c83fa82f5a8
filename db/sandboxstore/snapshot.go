package sandboxstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// snapshot is a sandbox.Snapshot.
type snapshot struct {
	tx    db.Tx
	orgID string
	live  *liveRuns
}

func (s *Store) Snapshot(ctx context.Context, orgID string, read func(sandbox.Snapshot) error) error {
	return s.db.Read(ctx, func(tx db.Tx) error { return read(snapshot{tx: tx, orgID: orgID, live: &liveRuns{}}) })
}

func (s snapshot) Report(query sandbox.ReportQuery) sandbox.ReportReader {
	query.OrgID = s.orgID
	return &report{runQuery: runQuery{Querier: s.tx, ReportQuery: query}, shared: s.live}
}

func (s snapshot) OpenRuns(ctx context.Context) (runs []sandbox.Run, err error) {
	err = db.Each(ctx, s.tx, "list open runs", func(row storedRun) error {
		run, err := row.run()
		runs = append(runs, run)
		return err
	}, `SELECT `+runColumns+` FROM sandbox_runs r`+s.tx.IndexedBy("sandbox_runs_to_finalize")+`
		WHERE org_id = ? AND final_at IS NOT NULL AND state <> 'voided'`, s.orgID)
	return runs, err
}

func (s snapshot) FirstStart(ctx context.Context) (time.Time, error) {
	first, err := db.Get[db.UnixMillis](ctx, s.tx, "find the first run", `SELECT MIN(started_at) FROM sandbox_runs WHERE org_id = ?`, s.orgID)
	return first.Time(), err
}

func (s snapshot) LogEnd(ctx context.Context) (end sandbox.LogEntry, err error) {
	err = db.Each(ctx, s.tx, "list the reservations that were met", func(row logRow) error {
		end.Position = max(end.Position, row.Position)
		end.ReservationsMet = append(end.ReservationsMet, row.ReservationsMet.V...)
		return nil
	}, `SELECT log_position, reservations_met FROM sandbox_run_log WHERE org_id = ?`, s.orgID)
	return end, err
}

// liveRuns are all of a snapshot's live runs as of one time. Its many reports share them, since reading them is most of a
// report's work where thousands are running.
type liveRuns struct {
	asOf time.Time
	runs []liveRun
}

// canServe reports whether the filter is one that matching can apply.
func (l *liveRuns) canServe(filter sandbox.Filter) bool {
	return l != nil && filter == sandbox.Filter{Provider: filter.Provider, Tag: filter.Tag}
}

func (l *liveRuns) matching(ctx context.Context, q runQuery) (matches []liveRun, err error) {
	if !l.asOf.Equal(q.Now) {
		if err := l.read(ctx, q); err != nil {
			return nil, err
		}
	}

	for _, run := range l.runs {
		switch {
		case !run.StartedAt.Before(q.Period.To), run.EndsAt().Before(q.Period.From):
		case q.Filter.Provider != "" && q.Filter.Provider != run.Provider:
		case q.Filter.Tag.Key != "" && !slices.Contains(run.decodedTags, q.Filter.Tag):
		default:
			matches = append(matches, run)
		}
	}
	return matches, nil
}

func (l *liveRuns) read(ctx context.Context, q runQuery) error {
	q.Filter = sandbox.Filter{}
	query := q.inClass(live, sql("TRUE")).selecting(runColumns)
	*l = liveRuns{}
	err := db.Each(ctx, q, "list live runs", func(row storedRun) error {
		tags, err := row.Tags.decode()
		l.runs = append(l.runs, liveRun{Charge: row.untagged().ChargeAt(q.Now), tags: row.Tags, decodedTags: tags})
		return err
	}, query.text, query.args...)
	if err == nil {
		l.asOf = q.Now
	}
	return err
}
