package sandboxstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func (s *Store) RunTimes(ctx context.Context, orgID string, shape pricing.Shape, period domain.Period, limit int) ([]int64, error) {
	within := db.SpanOf(period)
	return db.Select[int64](ctx, s.db, "list run times", `
		SELECT ended_at - started_at FROM sandbox_runs`+s.db.IndexedBy("sandbox_runs_samples")+`
		WHERE run_sample AND org_id = ? AND vcpus = ? AND memory_mib = ? AND started_at >= ? AND started_at < ?
		ORDER BY started_at DESC LIMIT ?`, orgID, shape.VCPUs, shape.MemoryMiB, within.From, within.To, limit)
}

type startTimeRow struct {
	Provider string `db:"provider"`
	Millis   int64  `db:"millis"`
}

func (s *Store) StartTimes(ctx context.Context, orgID string, period domain.Period) (map[string][]int64, error) {
	within := db.SpanOf(period)
	millis := map[string][]int64{}
	err := db.Each(ctx, s.db, "list start times", func(row startTimeRow) error {
		millis[row.Provider] = append(millis[row.Provider], row.Millis)
		return nil
	}, `SELECT provider, started_at - requested_at AS millis FROM sandbox_runs
		WHERE org_id = ? AND started_at >= ? AND started_at < ? AND requested_at IS NOT NULL AND run_number = 1 AND state <> 'voided'`,
		orgID, within.From, within.To)
	return millis, err
}

type cpuSampleRow struct {
	VCPUs       float64 `db:"vcpus"`
	RunMS       int64   `db:"run_ms"`
	ActiveCPUMS int64   `db:"active_cpu_ms"`
}

func (s *Store) CPUSamples(ctx context.Context, orgID, provider string, period domain.Period, limit int) ([]sandbox.CPUSample, error) {
	within := db.SpanOf(period)
	rows, err := db.Select[cpuSampleRow](ctx, s.db, "list CPU samples", `
		SELECT vcpus, ended_at - started_at AS run_ms, active_cpu_ms FROM sandbox_runs`+s.db.IndexedBy("sandbox_runs_with_cpu")+`
		WHERE active_cpu_ms IS NOT NULL AND org_id = ? AND provider = ? AND started_at >= ? AND started_at < ?
			AND vcpus > 0 AND ended_at > started_at AND NOT capped AND state <> 'voided'
		ORDER BY started_at DESC LIMIT ?`, orgID, provider, within.From, within.To, limit)
	return domain.Map(rows, func(row cpuSampleRow) sandbox.CPUSample { return sandbox.CPUSample(row) }), err
}

type failureCountRow struct {
	Provider string               `db:"provider"`
	Class    sandbox.FailureClass `db:"class"`
	Failures int                  `db:"failures"`
}

func (s *Store) Attempts(ctx context.Context, orgID string, period domain.Period) (map[string]sandbox.Attempts, error) {
	within := db.SpanOf(period)
	query := sandbox.ReportQuery{OrgID: orgID, Period: period, Basis: sandbox.BasisStarted}
	r := newReport(s.db, query, &liveRuns{}, &horizonOnce{})
	started, err := r.started(ctx, within, "r.provider")
	if err != nil {
		return nil, err
	}
	count := r.liveRuns().selecting("r.provider, COUNT(*) FILTER (WHERE r.run_number = 1) AS sandboxes").then("GROUP BY r.provider")
	stillLive, err := db.Select[facetRollupRow](ctx, s.db, "count live runs", count.text, count.args...)
	if err != nil {
		return nil, err
	}
	failed, err := db.Select[failureCountRow](ctx, s.db, "count failed creates", `
		SELECT provider, class, COUNT(*) AS failures FROM sandbox_failures
		WHERE org_id = ? AND failed_at >= ? AND failed_at < ? GROUP BY provider, class`, orgID, within.From, within.To)

	attempts := map[string]sandbox.Attempts{}
	for _, row := range slices.Concat(started, stillLive) {
		if row.Sandboxes > 0 { // a resume is not a create
			attempts[row.Provider] = sandbox.Attempts{Started: attempts[row.Provider].Started + int(row.Sandboxes)}
		}
	}
	for _, row := range failed {
		a := attempts[row.Provider]
		if a.Failed == nil {
			a.Failed = map[sandbox.FailureClass]int{}
		}
		a.Failed[row.Class] = row.Failures
		attempts[row.Provider] = a
	}
	return attempts, err
}

type failureRow struct {
	OrgID      string               `db:"org_id"`
	FailedAt   db.UnixMillis        `db:"failed_at"`
	Provider   string               `db:"provider"`
	DecisionID string               `db:"decision_id"`
	Class      sandbox.FailureClass `db:"class"`
	Detail     string               `db:"detail"`
}

var failuresTable = db.NewTable[failureRow]("sandbox_failures")

func (tx *orgTx) AddFailure(ctx context.Context, f sandbox.Failure) (bool, error) {
	added, err := failuresTable.InsertNew(ctx, tx.Tx, failureRow{
		OrgID:      tx.orgID,
		FailedAt:   db.UnixMillis(f.At),
		Provider:   f.Provider,
		DecisionID: f.DecisionID,
		Class:      f.Class,
		Detail:     f.Detail,
	})
	return added > 0, err
}

func (s *Store) Silence() time.Duration {
	return s.db.Silence()
}

func (s *Store) IsShared() bool {
	return s.db.Dialect() == db.Postgres
}
