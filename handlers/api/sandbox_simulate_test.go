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
