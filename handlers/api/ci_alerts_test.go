package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
)

// monitor runs the monitors that look at CI, and returns the open alerts.
func (s ciServer) monitor() []alert.Alert {
	s.t.Helper()
	ctx := s.t.Context()
	owner := s.Caller(apptest.Org, account.Owner)
	require.NoError(s.t, s.Monitors.CheckProviders(ctx, owner.Org))
	require.NoError(s.t, s.Monitors.CheckSpikes(ctx, owner.Org))
	open, err := s.Alerts.Open(ctx, owner)
	require.NoError(s.t, err)
	return open
}

func TestACIProviderAtALimitOrStalledRaisesAnAlert(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.setProvider("ubicloud", "connected", true, "max_concurrent", 1)
		require.Empty(t, s.monitor())

		run := s.newRun()
		run.route()
		s.deliver(run.job("test", ubicloud, time.Minute).Event("queued"))
		require.Len(t, s.monitor(), 1)

		s.advanceClock(10 * time.Minute)
		open := s.monitor()
		require.ElementsMatch(t, []string{"Ubicloud is at its limit of 1 job at once", "Ubicloud is leaving CI jobs waiting"},
			domain.Map(open, func(a alert.Alert) string { return a.Title }))
		assert.Contains(t, s.admin.Get(open[0].Path).Page(http.StatusOK).Find("main").Text(), "Stalled")
	})
}

func TestASpikeInCINamesItsWorkflow(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for range 8 {
			s.finish(s.newRun().job("test", hosted, 10*time.Minute))
			s.advanceClock(24 * time.Hour)
		}
		require.Empty(t, s.monitor())

		run := s.newRun()
		run.Repository = "acme/ios"
		for range 20 {
			s.deliver(run.RunEvent("requested"))
			s.deliver(run.job("build", "macos-15", 30*time.Minute).Event("completed"))
		}
		s.advanceClock(31 * time.Minute)

		open := s.monitor()
		require.Len(t, open, 1)
		assert.Equal(t, "CI spend has spiked in acme/ios", open[0].Title)
		assert.Contains(t, open[0].Text, "The workflow "+run.Path+" accounts for $37.20.")
		assert.Contains(t, s.SignedIn(account.Owner).Get(open[0].Path).Page(http.StatusOK).Find("main").Text(), "$37.20")
	})
}
