package api_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

type outcome struct {
	reportRow
	Policy string
	Sizes  []fields
}

type simulation struct {
	Actual, Baseline outcome
	Policies         []outcome
	LeftOut          fields   `json:"left_out"`
	UnknownProviders []string `json:"unknown_providers"`
}

func (m team) simulate(request fields) (s simulation) {
	m.t.Helper()
	m.key.Post(simulatePath, request).Into(&s)
	return s
}

func TestWhatIfWorksWhileRoutingIsOffAndStoresNothing(t *testing.T) {
	m := newTeam(t)
	m.record(slices.Concat(
		ran("modal", "md", time.Hour), ran("modal", "unsized", time.Hour, "size_class", nil), ran("modal", "last week", 7*24*time.Hour),
	)...)
	before := m.report("")
	m.key = m.Key(account.ScopeRead)

	s := m.simulate(fields{"providers": []string{"modal", "daytona", "northflank"}, "from": "2026-11-20"})
	require.Equal(t, reportRow{Sandboxes: 1, RunSeconds: 3600, Cost: pricing.USD(0.23796)}, s.Actual.reportRow)
	require.Equal(t, s.Actual.reportRow, s.Baseline.reportRow)
	require.Len(t, s.Policies, 3)
	for i, want := range []fields{
		{"provider": "northflank", "size_class": "md", "start_time_ms": nil, "estimated_cost_usd": 0.0667},
		{"provider": "daytona", "size_class": "md", "start_time_ms": 366.54, "estimated_cost_usd": 0.1656},
		{"provider": "daytona", "size_class": "md", "start_time_ms": 366.54, "estimated_cost_usd": 0.1656},
	} {
		assert.Subset(t, s.Policies[i].Sizes[0], want, s.Policies[i].Policy)
	}

	require.Equal(t, before, m.report(""))
	listed, err := m.Sandboxes.LastProviders(t.Context(), m.Caller("Acme", account.Owner))
	require.NoError(t, err)
	require.Empty(t, listed)
	assert.Contains(t, m.key.Post(simulatePath, `{}`).Refused(http.StatusBadRequest), "providers:")
	assert.Contains(t, m.key.Post(simulatePath, `{"providers":["modal"],"to":"soon"}`).Refused(http.StatusBadRequest), "to:")
}

func TestWhatIfComparesTheSameRunsOnBothSides(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(slices.Concat(
			ran("modal", "comparable", time.Hour),
			ran("modal", "no price on daytona", time.Hour, "gpu", "T4"),
			ran("own-cluster", "no price as it ran", time.Hour),
			ran("modal", "too large for daytona", time.Hour, "size_class", "xl"),
		)...)

		s := m.simulate(fields{"providers": []string{"daytona"}})
		require.Equal(t, fields{"unpriced": 2.0, "cannot_create": 1.0}, s.LeftOut)
		require.Equal(t, reportRow{Sandboxes: 1, RunSeconds: 3600, Cost: pricing.USD(0.23796)}, s.Actual.reportRow)
		for _, side := range append(s.Policies, s.Baseline) {
			require.Equal(t, reportRow{Sandboxes: 1, RunSeconds: 3600, Cost: pricing.USD(0.1656)}, side.reportRow)
		}

		s = m.simulate(fields{"providers": []string{"modal", "daytonna", "daytona"}})
		require.Equal(t, []string{"daytonna"}, s.UnknownProviders)
		largest := s.Policies[0].Sizes[len(s.Policies[0].Sizes)-1]
		require.Subset(t, largest, fields{"size_class": "xl", "provider": "modal"})
	})
}
