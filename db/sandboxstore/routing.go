package sandboxstore

import (
	"context"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func (s *Store) RunTimes(ctx context.Context, orgID string, shape pricing.Shape, period domain.Period) (millis []int64, err error) {
	within := db.SpanOf(period)
	var run int64
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(&run)
		millis = append(millis, run)
		return err
	}, `SELECT run_ms FROM sandboxes`+s.db.IndexedBy("sandboxes_run_samples")+`
		WHERE run_sample AND org_id = ? AND vcpus = ? AND memory_mib = ? AND started_at >= ? AND started_at < ?`,
		orgID, shape.VCPUs, shape.MemoryMiB, within.From, within.To)
	return millis, err
}

func (s *Store) StartTimes(ctx context.Context, orgID string, period domain.Period) (map[string][]int64, error) {
	within := db.SpanOf(period)
	millis := map[string][]int64{}
	var provider string
	var took int64
	err := s.db.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(&provider, &took)
		millis[provider] = append(millis[provider], took)
		return err
	}, `SELECT provider, started_at - requested_at FROM sandboxes
		WHERE org_id = ? AND started_at >= ? AND started_at < ? AND requested_at IS NOT NULL`, orgID, within.From, within.To)
	return millis, err
}

func (s *Store) Attempts(ctx context.Context, orgID string, period domain.Period) (map[string]sandbox.Attempts, error) {
	selected, err := newScope(ctx, s.db.Conn, sandbox.Selection{OrgID: orgID, Period: period})
	if err != nil {
		return nil, err
	}
	within := selected.whole()
	started, err := selected.finalTotals(ctx, within)
	if err != nil {
		return nil, err
	}
	attempts := map[string]sandbox.Attempts{}
	for provider, totals := range started {
		attempts[provider] = sandbox.Attempts{Started: int(totals.Sandboxes)}
	}
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var provider string
		var class sandbox.FailureClass
		var count int
		err := rows.Scan(&provider, &class, &count)
		a := attempts[provider]
		if a.Failed == nil {
			a.Failed = map[sandbox.FailureClass]int{}
		}
		a.Failed[class] = count
		attempts[provider] = a
		return err
	}, `SELECT provider, class, COUNT(*) FROM sandbox_failures WHERE org_id = ? AND failed_at >= ? AND failed_at < ? GROUP BY provider, class`,
		orgID, within.From, within.To)
	return attempts, err
}

func (l *ledger) AddFailure(ctx context.Context, f sandbox.Failure) (bool, error) {
	added, err := l.tx.Exec(ctx, `
		INSERT INTO sandbox_failures (org_id, failed_at, provider, decision_id, class, detail) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		l.orgID, f.At.UnixMilli(), f.Provider, f.DecisionID, f.Class, f.Detail)
	return added > 0, err
}

func (s *Store) SaveMove(ctx context.Context, m sandbox.Move) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO sandbox_moves (org_id, decision_id, baseline, chosen, vcpus, memory_mib) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		m.OrgID, m.DecisionID, m.Baseline, m.Chosen, m.Shape.VCPUs, m.Shape.MemoryMiB)
	return err
}

func (l *ledger) Moves(ctx context.Context, decisionIDs []string) (moves []sandbox.Move, err error) {
	err = l.tx.EachIn(ctx, func(rows *sqlx.Rows) error {
		m := sandbox.Move{OrgID: l.orgID}
		err := rows.Scan(&m.DecisionID, &m.Baseline, &m.Chosen, &m.Shape.VCPUs, &m.Shape.MemoryMiB)
		moves = append(moves, m)
		return err
	}, decisionIDs, `SELECT decision_id, baseline, chosen, vcpus, memory_mib FROM sandbox_moves WHERE org_id = ? AND decision_id IN`, l.orgID)
	return moves, err
}

func (s *Store) SaveProviderList(ctx context.Context, orgID string, providers []string) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO sandbox_provider_lists (org_id, providers) VALUES (?, ?)
		ON CONFLICT (org_id) DO UPDATE SET providers = excluded.providers`, orgID, db.AsJSON(providers))
	return err
}

func (s *Store) ProviderList(ctx context.Context, orgID string) ([]string, error) {
	var providers db.JSON[[]string]
	_, err := s.db.Find(ctx, &providers, `SELECT providers FROM sandbox_provider_lists WHERE org_id = ?`, orgID)
	return providers.V, err
}
