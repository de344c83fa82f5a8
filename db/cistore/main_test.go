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
	"autopilot/domain/pricing"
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

const secret = "secret"

// shop is a new organization, with the real service over the store, on a clock that the test sets.
type shop struct {
	*ci.Service
	must     *require.Assertions
	ctx      context.Context
	database *db.DB
	owner    account.Caller
	clock    atomic.Pointer[time.Time]
}

func (s *shop) now() time.Time { return *s.clock.Load() }

func (s *shop) setNow(now time.Time) { s.clock.Store(&now) }

func (s *shop) request(fields object) ci.Request {
	body, err := json.Marshal(fields)
	s.must.NoError(err)
	request, err := ci.ParseRequest(body)
	s.must.NoError(err)
	return request
}

func (s *shop) deliver(deliveries ...citest.Delivery) {
	for _, d := range deliveries {
		recorded, err := s.Receive(s.ctx, s.owner.Org.ID, d.Event, ci.Sign(secret, d.Body), func() ([]byte, error) { return d.Body, nil })
		s.must.NoError(err)
		s.must.True(recorded)
	}
}

// checkProperty runs property on both databases. Its shops share one, so a leak between organizations fails it too.
func checkProperty(t *testing.T, property func(t *rapid.T, newShop func() *shop)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		prices, err := pricing.NewService(t.Context(), pricestore.New(database), backgroundtest.Group(t), time.Now)
		require.NoError(t, err)
		rapid.Check(t, func(check *rapid.T) {
			property(check, func() *shop {
				s := &shop{must: require.New(check), ctx: t.Context(), database: database, owner: dbtest.Owner(t, database)}
				s.setNow(epoch)
				s.Service = ci.NewService(cistore.New(database), prices, backgroundtest.Group(t), s.now)
				s.must.NoError(s.SetSecret(s.ctx, s.owner, secret))
				s.must.NoError(s.SetProvider(s.ctx, s.owner, ci.ProviderInput{Provider: "ubicloud", Connected: new(true)}))
				return s
			})
		})
	})
}
