package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func (s *Store) RunTimes(ctx context.Context, orgID string, shape pricing.Shape, period domain.Period) ([]int64, error) {
	within := db.SpanOf(period)
	return db.Select[int64](ctx, s.db, "list run times", `
		SELECT run_ms FROM sandboxes`+s.db.IndexedBy("sandboxes_run_samples")+`
		WHERE run_sample AND org_id = ? AND vcpus = ? AND memory_mib = ? AND started_at >= ? AND started_at < ?`,
		orgID, shape.VCPUs, shape.MemoryMiB, within.From, within.To)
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
	}, `SELECT provider, started_at - requested_at AS millis FROM sandboxes
		WHERE org_id = ? AND started_at >= ? AND started_at < ? AND requested_at IS NOT NULL`, orgID, within.From, within.To)
	return millis, err
}

type failureCountRow struct {
	Provider string               `db:"provider"`
	Class    sandbox.FailureClass `db:"class"`
	Failures int                  `db:"failures"`
}

func (s *Store) Attempts(ctx context.Context, orgID string, period domain.Period) (map[string]sandbox.Attempts, error) {
	selected, err := newScope(ctx, s.db, sandbox.ReportQuery{OrgID: orgID, Period: period})
	if err != nil {
		return nil, err
	}
	within := db.SpanOf(period)
	started, err := selected.finalTotals(ctx, within)
	if err != nil {
		return nil, err
	}
	failed, err := db.Select[failureCountRow](ctx, s.db, "count failed creates", `
		SELECT provider, class, COUNT(*) AS failures FROM sandbox_failures
		WHERE org_id = ? AND failed_at >= ? AND failed_at < ? GROUP BY provider, class`, orgID, within.From, within.To)

	attempts := map[string]sandbox.Attempts{}
	for provider, totals := range started {
		attempts[provider] = sandbox.Attempts{Started: int(totals.Sandboxes)}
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
