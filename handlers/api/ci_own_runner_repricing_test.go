package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// finishInGroup reports a 10-minute job in a run of its own.
func (s ciServer) finishInGroup(group string, labels ...string) {
	s.t.Helper()
	job := s.newRun().job("test", "", 10*time.Minute)
	job.Labels = labels
	job.RunnerGroup = group
	s.finish(job)
}

func TestAnOwnRunnerPricesItsJobsWhetherDefinedBeforeOrAfter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		own    string
		group  string
		labels []string
	}{
		{name: "pattern", own: "runs-on=*/runner=8cpu-linux-x64", group: "Default", labels: []string{"runs-on=123/runner=8cpu-linux-x64"}},
		{name: "no labels", own: "heavy", group: "heavy"},
		{name: "group with spaces", own: "Big Linux", group: "Big Linux"},
		{name: "borrowed label by group", own: "Default", group: "Default", labels: []string{"ubuntu-latest"}},
		{name: "borrowed label by label", own: "ubuntu-latest", group: "Default", labels: []string{"ubuntu-latest"}},
		{name: "label", own: "gpu-pool", group: "Default", labels: []string{"self-hosted", "gpu-pool"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			onEachCIServer(t, func(t *testing.T, s ciServer) {
				s.finishInGroup(c.group, c.labels...)
				s.requireTotals(1, 0, 0, 0)

				s.admin.Put(ownRunnersPath, pool.with("label", c.own, "usd_per_minute", 0.022)).Data()
				s.requireTotals(1, 0, 0.22, 0)

				s.finishInGroup(c.group, c.labels...)
				s.requireTotals(2, 0, 0.44, 0)
				require.Len(t, s.report().ByProvider, 1)
				require.Equal(t, "our-rack", s.report().ByProvider[0]["provider"])

				s.admin.Put(ownRunnersPath, pool.with("label", c.own, "usd_per_minute", 0.005, "reprice_since", "0001-01-01")).Data()
				s.requireTotals(2, 0, 0.1, 0)
			})
		})
	}
}

func TestPricedJobsAreRepricedOnlyFromTheTimeGiven(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.admin.Put(ownRunnersPath, pool).Data()
		s.finishInGroup("Default", "big-pool")
		s.advanceClock(2 * time.Hour)
		since := s.now.Add(-time.Hour).Format(time.RFC3339)
		s.finishInGroup("Default", "big-pool")

		s.admin.Put(ownRunnersPath, pool.with("usd_per_minute", 0.004)).Data()
		s.requireTotals(2, 0, 0.02, 0)

		s.admin.Put(ownRunnersPath, pool.with("usd_per_minute", 0.004, "reprice_since", since)).Data()
		s.requireTotals(2, 0, 0.05, 0)

		for _, bad := range []string{"2999-01-01", "01/02/2026", "soon"} {
			assert.Contains(t, s.admin.Put(ownRunnersPath, pool.with("reprice_since", bad)).Refused(http.StatusBadRequest), "reprice_since")
		}
	})
}

func TestRepricingADefaultChangesTheSavingsMeasuredAgainstIt(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(_ *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		s.finish(run.job("test", run.route().Jobs["test"].Runner, 10*time.Minute))
		s.requireTotals(1, 1, 0.0125, 0.0475)

		s.admin.Put(ownRunnersPath, fields{"label": hosted, "usd_per_minute": 0.004, "reprice_since": "2020-01-01"}).Data()
		s.requireTotals(1, 1, 0.0125, 0.0275)
	})
}

func TestRepricingALabelReachesItsJobsWithOptions(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(_ *testing.T, s ciServer) {
		run := s.newRun()
		s.finish(run.job("a", "depot-ubuntu-24.04,dagger=1", 10*time.Minute), run.job("b", "depot-ubuntu-22.04", 10*time.Minute))
		s.requireTotals(2, 0, 0.12, 0)

		s.admin.Put(ownRunnersPath, fields{"label": "depot-ubuntu-24.04", "usd_per_minute": 0.002, "reprice_since": "2020-01-01"}).Data()
		s.requireTotals(2, 0, 0.08, 0)
	})
}

func TestNoJobIsMovedToAPatternOrAGroup(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for _, runner := range []fields{
			pool.with("label", "pool-*"),
			pool.with("label", "Big Linux"),
			pool.with("label", "declared", "group", true),
			pool.with("label", "heavy"),
		} {
			s.admin.Put(ownRunnersPath, runner).Data()
		}
		s.finishInGroup("Default", "pool-1")
		s.finishInGroup("heavy")
		require.Equal(t, hosted, s.preview().Runner)

		s.connect("our-rack")
		require.Equal(t, hosted, s.preview().Runner)
		require.Equal(t, "group", s.runners("")["heavy"]["obstacle"])

		s.connect("ubicloud")
		s.admin.Put(ownRunnersPath, pool.with("label", "pool-*", "vcpus", 2, "memory_gib", 8, "usd_per_minute", 1)).Data()
		require.Equal(t, "pool-2", s.preview("default", "pool-2").Runner)
	})
}

func TestNoHostedRunnerIsOfferedOnEnterpriseServer(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		const server = "https://github.example.com"
		s.connect("blacksmith")
		require.Equal(t, "unknown_default", s.preview("github_server_url", server).Reason)

		answer := s.preview("github_server_url", server, "default", blacksmith)
		require.NotEmpty(t, answer.Candidates)
		for _, candidate := range answer.Candidates {
			assert.NotEqual(t, "github", candidate.Provider, candidate.Runner)
		}
	})
}

func TestTheRunnersPageOffersToPriceWhatJobsRanOn(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		const page = "/autopilot/ci/runners"
		s.finishInGroup("Heavy")
		s.finishInGroup("Default", "self-hosted", "gpu-pool")
		s.finishInGroup("GitHub Actions", hosted)

		chips := s.admin.Get(page).Page(http.StatusOK).Find("#own-runners a.chip")
		require.Equal(t, 2, chips.Length())

		form := s.admin.Get(chips.Filter(`:contains("group: heavy")`).AttrOr("href", "")).Page(http.StatusOK).Find("#own-runners form")
		require.Equal(t, "heavy", form.Find("[name=label]").AttrOr("value", ""))
		require.True(t, form.Find("[name=group]").Is("[checked]"))

		s.admin.Put(ownRunnersPath, pool.with("label", "heavy")).Data()
		require.Equal(t, "gpu-pool", s.admin.Get(page).Page(http.StatusOK).Find("#own-runners a.chip").Text())
	})
}

func TestJobsThatRanBeforeADefinitionTellALabelFromAGroup(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.finishInGroup("heavy")
		s.finishInGroup("Default", "big-pool")

		s.admin.Put(ownRunnersPath, pool.with("label", "heavy")).Data()
		s.connect("our-rack")
		assert.Equal(t, hosted, s.preview().Runner)

		s.admin.Put(ownRunnersPath, pool).Data()
		assert.Equal(t, "seen", s.runners("")["Big-Pool"]["source"])
	})
}
