package cistore_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/domain/ci/citest"
)

// outlook is all that reports have taught a shop: what callers see, and the samples behind its estimates.
type outlook struct {
	Report    ci.Report
	Providers []ci.Provider
	Previews  [][]ci.Placement
	Waits     []int64
	Histories map[[3]string]ci.History
}

func (s *shop) outlook(stories []story) (o outlook) {
	var err error
	o.Report, err = s.Report(s.ctx, s.owner, domain.PeriodQuery{From: "2026-10-29", To: "2026-10-31"})
	s.must.NoError(err)
	o.Providers, err = s.Providers(s.ctx, s.owner)
	s.must.NoError(err)
	for _, story := range stories {
		preview, err := s.Preview(s.ctx, s.owner, s.request(story.request()))
		s.must.NoError(err)
		o.Previews = append(o.Previews, preview.Jobs)
	}

	o.Waits, err = cistore.New(s.database).Waits(s.ctx, s.owner.Org.ID, ubicloud, epoch)
	s.must.NoError(err)
	histories, err := db.SelectJSON[ci.History](s.ctx, s.database.Conn, `SELECT history FROM ci_histories WHERE org_id = ?`, s.owner.Org.ID)
	s.must.NoError(err)
	o.Histories = map[[3]string]ci.History{}
	for _, h := range histories {
		o.Histories[[3]string{h.Repository, h.Workflow.Key(), h.Job}] = ci.History{Runners: h.Runners, LastRuns: h.LastRuns}
	}
	return o
}

func TestAnyOrderAndRepetitionOfDeliveriesComesToTheSame(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newShop func() *shop) {
		// A saving is fixed against the default's median as it stands, so only a steady one leaves the order no say.
		stories := drawStories(t, time.Hour, func(label string) time.Duration {
			if label == hosted {
				return 200 * time.Second
			}
			return time.Duration(rapid.IntRange(0, 900).Draw(t, "run")) * time.Second
		})
		var inOrder []citest.Delivery
		for _, story := range stories {
			inOrder = append(inOrder, story.deliveries...)
		}
		repeats := slices.DeleteFunc(slices.Clone(inOrder), func(citest.Delivery) bool { return !oneIn(t, 4, "repeated") })
		shuffled := rapid.Permutation(slices.Concat(repeats, inOrder)).Draw(t, "order")
		slices.Reverse(shuffled) // rapid favours the order that it is given

		after := func(deliveries []citest.Delivery) outlook {
			s := newShop()
			for _, story := range stories {
				s.route(story)
			}
			s.setNow(s.now().Add(20 * time.Minute))
			s.deliver(deliveries...)
			return s.outlook(stories)
		}
		want := after(inOrder)
		got := after(shuffled)
		require.Equal(t, want.Report, got.Report)
		require.Equal(t, want.Providers, got.Providers)
		require.Equal(t, want.Previews, got.Previews)
		require.ElementsMatch(t, want.Waits, got.Waits)
		require.Equal(t, want.Histories, got.Histories)
	})
}
