package sandboxstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// snapshot is a sandbox.Snapshot.
type snapshot struct {
	tx      db.Tx
	orgID   string
	live    *liveRuns
	horizon *horizonOnce
}

func (s *Store) Snapshot(ctx context.Context, orgID string, read func(sandbox.Snapshot) error) error {
	return s.db.Read(ctx, func(tx db.Tx) error {
		unfiltered := runQuery{Querier: tx, ReportQuery: sandbox.ReportQuery{OrgID: orgID}}
		return read(snapshot{tx: tx, orgID: orgID, live: &liveRuns{query: unfiltered}, horizon: &horizonOnce{}})
	})
}

func (s snapshot) Report(query sandbox.ReportQuery) sandbox.ReportReader {
	query.OrgID = s.orgID
	return &report{runQuery: runQuery{Querier: s.tx, ReportQuery: query}, shared: s.live, horizon: s.horizon}
}

func (s snapshot) Horizon(ctx context.Context) (domain.Horizon, error) {
	return s.horizon.read(ctx, s.tx, s.orgID)
}

func (s snapshot) OpenRuns(ctx context.Context) ([]sandbox.Run, error) {
	runs, err := s.live.all(ctx)
	return slices.DeleteFunc(slices.Clone(runs), sandbox.Run.IsFinal), err
}

func (s snapshot) FirstStart(ctx context.Context) (time.Time, error) {
	first, err := purge.FirstAt(ctx, s.tx, s.orgID, spend.Sandboxes, selectFirstStart)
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

// liveRuns are all of a snapshot's live runs. Its many reports share them, since reading them is most of a report's work
// where thousands are running.
type liveRuns struct {
	query runQuery
	runs  []sandbox.Run // nil until they are read
	// charged holds each of runs as of asOf.
	charged []liveRun
	asOf    time.Time
}

// canServe reports whether the filter is one that matching can apply.
func (l *liveRuns) canServe(filter sandbox.Filter) bool {
	return l != nil && filter == sandbox.Filter{Provider: filter.Provider, Tag: filter.Tag}
}

func (l *liveRuns) matching(ctx context.Context, q runQuery) (matches []liveRun, err error) {
	runs, err := l.all(ctx)
	if err != nil {
		return nil, err
	}
	if !l.asOf.Equal(q.Now) {
		l.asOf = q.Now
		l.charged = domain.Map(runs, func(run sandbox.Run) liveRun {
			tags := run.Tags
			return liveRun{Charge: run.ChargeAt(q.Now), tags: func() (sandbox.Tags, error) { return tags, nil }}
		})
	}

	for i, run := range l.charged {
		switch {
		case !run.StartedAt.Before(q.Period.To), run.EndsAt().Before(q.Period.From):
		case q.Filter.Provider != "" && q.Filter.Provider != run.Provider:
		case q.Filter.Tag.Key != "" && !slices.Contains(runs[i].Tags, q.Filter.Tag):
		default:
			matches = append(matches, run)
		}
	}
	return matches, nil
}

func (l *liveRuns) all(ctx context.Context) ([]sandbox.Run, error) {
	if l.runs != nil {
		return l.runs, nil
	}
	query := l.query.inClass(live, sql("TRUE")).selecting(runColumns)
	rows, err := db.Select[storedRun](ctx, l.query, "list live runs", query.text, query.args...)
	if err != nil {
		return nil, err
	}
	l.runs, err = toRuns(rows)
	return l.runs, err
}
