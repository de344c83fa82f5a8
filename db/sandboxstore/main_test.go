package sandboxstore_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/db/pricestore"
	"autopilot/db/queue"
	"autopilot/db/sandboxstore"
	"autopilot/domain/account"
	"autopilot/domain/background"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/task"
)

// TestMain makes the property tests seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=1000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.nofailfile": "true", "rapid.shrinktime": "0s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

type object = map[string]any

func asJSON(value any) json.RawMessage {
	text, _ := json.Marshal(value) // the tests use only text, numbers and times
	return text
}

// team is a new organization, with the real service over the store, on a clock that the test sets.
type team struct {
	*sandbox.Service
	t        *testing.T
	must     *require.Assertions
	ctx      context.Context
	database *db.DB
	owner    account.Caller
	clock    atomic.Pointer[time.Time]
}

// newTeam reports failures to check, which is t or a property's.
func newTeam(t *testing.T, check require.TestingT, database *db.DB, now time.Time) *team {
	m := &team{t: t, must: require.New(check), ctx: t.Context(), database: database, owner: dbtest.Owner(t, database)}
	m.clock.Store(&now)
	m.restart()
	return m
}

func (m *team) now() time.Time { return *m.clock.Load() }

func (m *team) wait(d time.Duration) { m.clock.Store(new(m.now().Add(d))) }

// restart forgets all that is not in the database.
func (m *team) restart() {
	prices, err := pricing.NewService(m.ctx, pricestore.New(m.database), backgroundtest.Group(m.t), m.now)
	m.must.NoError(err)
	m.Service = sandbox.NewService(sandboxstore.New(m.database), prices, noBudgets{}, backgroundtest.Group(m.t), m.now)
}

func (m *team) record(events ...object) (accepted int) {
	for batch := range slices.Chunk(events, 1000) {
		receipt, err := m.Ingest(m.ctx, m.owner, sandbox.Batch{Events: asJSON(batch)})
		m.must.NoError(err)
		m.must.Empty(receipt.Rejected)
		m.must.Equal(len(batch), receipt.Accepted+receipt.Duplicates)
		accepted += receipt.Accepted
	}
	return accepted
}

func (m *team) recordFeed(events ...sandbox.Event) {
	for batch := range slices.Chunk(events, 1000) {
		err := m.IngestFeed(m.ctx, m.owner.Org.ID, batch)
		m.must.NoError(err)
	}
}

// finalize does the periodic task for this organization, whose clock is not that of the others in its database.
func (m *team) finalize() {
	prices, err := pricing.NewService(m.ctx, pricestore.New(m.database), backgroundtest.Group(m.t), m.now)
	m.must.NoError(err)
	service := sandbox.NewService(oneOrgStore{sandboxstore.New(m.database), m.owner.Org.ID}, prices, noBudgets{}, backgroundtest.Group(m.t), m.now)
	for err = task.ErrUnfinished; errors.Is(err, task.ErrUnfinished); {
		err = service.Finalize(m.ctx)
	}
	m.must.NoError(err)
}

type oneOrgStore struct {
	*sandboxstore.Store
	orgID string
}

func (s oneOrgStore) OrgsToFinalize(ctx context.Context, now time.Time) ([]string, error) {
	orgIDs, err := s.Store.OrgsToFinalize(ctx, now)
	return slices.DeleteFunc(orgIDs, func(id string) bool { return id != s.orgID }), err
}

func (m *team) turnOn(policy sandbox.Policy) {
	_, err := m.ChangeSettings(m.ctx, m.owner, sandbox.SettingsChange{Enabled: new(true), Policy: new(string(policy))})
	m.must.NoError(err)
}

func (m *team) route(size string, providers ...string) sandbox.Decision {
	decision, err := m.Route(m.ctx, m.owner, sandbox.RouteRequest{Providers: asJSON(providers), SizeClass: size})
	m.must.NoError(err)
	return decision
}

func (m *team) report(query sandbox.ReportRequest) sandbox.Report {
	report, err := m.Report(m.ctx, m.owner, query)
	m.must.NoError(err)
	return report
}

// finishRepricing runs the background work until no repricing is left.
func (m *team) finishRepricing() {
	workers := background.NewGroup()
	defer workers.Stop()
	worker := queue.NewWorker(m.database, queue.Options{PollInterval: time.Millisecond})
	worker.Handle(sandbox.RepriceTask, m.Reprice)
	worker.Start(workers)
	m.must.Eventually(func() bool {
		left, err := m.Repricings(m.ctx, m.owner)
		return err == nil && len(left) == 0
	}, time.Minute, 2*time.Millisecond)
}

// checkProperty runs property on both databases. Its teams share one, so a leak between organizations fails it too.
func checkProperty(t *testing.T, property func(t *rapid.T, newTeam func(now time.Time) *team)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		rapid.Check(t, func(check *rapid.T) {
			property(check, func(now time.Time) *team { return newTeam(t, check, database, now) })
		})
		_, err := sandboxstore.New(database).Verify(t.Context())
		require.NoError(t, err)
	})
}

type noBudgets struct{ sandbox.Budgets }

func (noBudgets) Enforces(string) bool { return false }
