package cistore_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/db/cistore"
	"autopilot/domain"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
)

// snapshot is everything that events have changed in a fixture: what callers see, and the samples behind its estimates.
type snapshot struct {
	Report    reports.Report
	Providers []routing.ProviderStatus
	Previews  [][]routing.Placement
	Waits     []int64
	Histories map[[3]string][]routing.Result
}

func (f *fixture) snapshot(scenarios []scenario) (o snapshot) {
	var err error
	o.Report, err = f.Reports.Report(f.ctx, f.owner, reports.Query{Period: domain.PeriodQuery{From: "2026-10-29", To: "2026-10-31"}})
	f.must.NoError(err)
	o.Providers, err = f.Routing.ProviderStatuses(f.ctx, f.owner)
	f.must.NoError(err)
	for _, scenario := range scenarios {
		preview, err := f.Routing.Preview(f.ctx, f.owner, f.request(scenario.request()))
		f.must.NoError(err)
		o.Previews = append(o.Previews, preview.Jobs)
	}

	o.Waits, err = cistore.New(f.database).Routing.Waits(f.ctx, f.owner.Org.ID, ubicloud, epoch)
	f.must.NoError(err)
	o.Histories = map[[3]string][]routing.Result{}
	f.must.NoError(cistore.New(f.database).Routing.View(f.ctx, f.owner.Org.ID, func(r routing.Reader) error {
		for _, scenario := range scenarios {
			histories, err := r.Histories(f.ctx, scenario.run.Repository, routing.Workflow{})
			f.must.NoError(err)
			for _, h := range histories {
				o.Histories[[3]string{h.Repository + h.Workflow.Key(), h.Name, h.Runner}] = h.Results
			}
		}
		return nil
	}))
	return o
}

func TestAnyOrderAndRepetitionOfDeliveriesComesToTheSame(t *testing.T) {
	checkProperty(t, func(t *rapid.T, newFixture func() *fixture) {
		scenarios := drawScenarios(t, time.Hour, func(string) time.Duration {
			return time.Duration(rapid.IntRange(0, 900).Draw(t, "run")) * time.Second
		})
		var inOrder []citest.Delivery
		for _, scenario := range scenarios {
			inOrder = append(inOrder, scenario.deliveries...)
		}
		repeats := slices.DeleteFunc(slices.Clone(inOrder), func(citest.Delivery) bool { return !oneIn(t, 4, "repeated") })
		shuffled := rapid.Permutation(slices.Concat(repeats, inOrder)).Draw(t, "order")
		slices.Reverse(shuffled) // rapid favors the order that it is given

		after := func(deliveries []citest.Delivery) snapshot {
			f := newFixture()
			for _, scenario := range scenarios {
				f.route(scenario)
			}
			f.setNow(f.now().Add(20 * time.Minute))
			f.deliver(deliveries...)
			return f.snapshot(scenarios)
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
