package cistore_test

import (
	"context"
	"encoding/json"
	"flag"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/db/pricestore"
	"autopilot/domain/account"
	"autopilot/domain/background/backgroundtest"
	"autopilot/domain/ci"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/handlers/github"
)

// TestMain makes the property tests seeded and quick. To search further: go test -rapid.seed=0 -rapid.checks=1000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

type object = map[string]any

// fixture is a new organization, with the real service over the store, on a clock that the test sets.
type fixture struct {
	ci.Services
	must     *require.Assertions
	ctx      context.Context
	database *db.DB
	owner    account.Caller
	clock    atomic.Pointer[time.Time]
}

func (f *fixture) now() time.Time { return *f.clock.Load() }

func (f *fixture) setNow(now time.Time) { f.clock.Store(&now) }

func (f *fixture) request(fields object) routing.Request {
	body, err := json.Marshal(fields)
	f.must.NoError(err)
	request, err := routing.ParseRequest(body)
	f.must.NoError(err)
	return request
}

func (f *fixture) deliver(deliveries ...citest.Delivery) {
	for _, d := range deliveries {
		event, err := github.ParseDelivery(d.Event, d.Body)
		f.must.NoError(err)
		recorded, err := f.Routing.Record(f.ctx, f.owner.Org.ID, event)
		f.must.NoError(err)
		f.must.True(recorded)
	}
}

// newFixtures returns a maker of fixtures that share a database, so that a leak between organizations shows. Each has ubicloud connected.
func newFixtures(t testing.TB, database *db.DB) func(require.TestingT) *fixture {
	prices, err := pricing.NewService(t.Context(), pricestore.New(database), backgroundtest.Group(t), time.Now)
	require.NoError(t, err)
	return func(check require.TestingT) *fixture {
		f := &fixture{must: require.New(check), ctx: t.Context(), database: database, owner: dbtest.Owner(t, database)}
		f.setNow(epoch)
		f.Services = ci.NewServices(cistore.New(database), prices, backgroundtest.Group(t), f.now)
		f.must.NoError(f.Settings.SetProvider(f.ctx, f.owner, settings.ProviderInput{Provider: "ubicloud", Connected: new(true)}))
		return f
	}
}

// checkProperty runs property on both databases.
func checkProperty(t *testing.T, property func(t *rapid.T, newFixture func() *fixture)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		newFixture := newFixtures(t, database)
		rapid.Check(t, func(check *rapid.T) {
			property(check, func() *fixture { return newFixture(check) })
		})
	})
}
