package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

func TestRoutingAnswersWithEveryProvidersFigures(t *testing.T) {
	m := newTeam(t)
	off := m.route("modal", "daytona")
	require.Equal(t, []any{"modal", "disabled"}, []any{off.Provider, off.Reason})

	m.configure(fields{"enabled": true})
	on := m.route(" Modal", "mystery", "DAYTONA", "modal")
	require.Equal(t, []string{"DAYTONA", " Modal", "mystery"}, on.Order, "spelled as sent, and each once")
	require.Equal(t, []any{"DAYTONA", "cheapest", 600.0}, []any{on.Provider, on.Reason, on.ExpectedRun})
	require.Equal(t, fields{
		"provider": "DAYTONA", "usd_per_hour": 0.1656, "expected_cost_usd": 0.0276, "note": "30% cheaper than Modal",
		"start_time_ms": 366.54, "start_time_source": "benchmark", "success_rate": 1.0, "success_rate_source": "benchmark",
	}, on.Candidates[0])
	require.Subset(t, on.Candidates[2], fields{"usd_per_hour": nil, "expected_cost_usd": nil, "start_time_ms": nil, "success_rate": nil})
	require.Equal(t, "disabled", m.rival().route("modal", "daytona").Reason)
}

func TestRoutingReadsASizeOrAShape(t *testing.T) {
	m := newTeam(t)
	m.configure(fields{"enabled": true})
	request := fields{"providers": []string{"modal", "daytona"}, "from_a_later_client": true}
	md := m.route("modal", "daytona")

	assert.Equal(t, md, m.ask(request.with("size_class", " MD ")))
	assert.Equal(t, md, m.ask(request.with("vcpus", 2, "memory_mib", 4096)))
	assert.Equal(t, md, m.ask(request.with("size_class", "md", "vcpus", 16, "memory_mib", 1)), "the name wins")
	assert.Subset(t, m.ask(request.with("vcpus", 0.5, "memory_mib", 1024)).Candidates[0], fields{"usd_per_hour": 0.0414})
	assert.Equal(t, "no_size", m.ask(request).Reason)
	assert.Equal(t, "baseline_unpriced", m.ask(request.with("size_class", "9xl")).Reason)
}

func TestRoutingRefusesWhatItCannotRead(t *testing.T) {
	m := newTeam(t)
	list := func(count, length int) string {
		return `{"providers":[` + strings.Repeat(`"`+strings.Repeat("p", length)+`",`, count-1) + `"modal"]}`
	}
	for body, want := range map[string]string{
		``:                                     "Expected JSON",
		`{"providers":["modal"]`:               "Expected JSON",
		`["modal"]`:                            "Expected a JSON object",
		`{}`:                                   "providers: must name 1 to 100",
		`{"providers":[]}`:                     "providers: must name 1 to 100",
		`{"providers":"modal"}`:                "providers: must be a list",
		`{"providers":["modal",7]}`:            "providers: item 1 must be a string",
		`{"providers":["modal"," "]}`:          "providers: item 1 must be a name",
		`{"providers":["modal"],"vcpus":2}`:    "must come together",
		`{"providers":["modal"],"vcpus":"2"}`:  "vcpus: must be a number",
		`{"providers":["e2b"],"size_class":2}`: "size_class: must be a string",
		list(101, 1):                           "providers: must hold at most 100",
		list(2, 65):                            "1 to 64 bytes",
	} {
		assert.Contains(t, m.key.Post(routePath, body).Refused(http.StatusBadRequest), want)
	}
	m.key.WithoutRequestValidation().Post(routePath, "\uFEFF"+list(100, 64)+"\r\n").Data()
}

func TestExpectedRunIsTheMedianOfTwentyReportedStops(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		for i := range 19 {
			m.record(ran("daytona", fmt.Sprint(i), time.Duration(i+1)*time.Second)...)
		}
		m.record(slices.Concat(
			ran("vercel", "default size", time.Hour, "size_class", nil),
			ran("daytona", "another size", time.Hour, "size_class", "lg"),
			ran("daytona", "too long ago", 31*24*time.Hour),
			ran("daytona", "stopped before it started", -time.Minute),
			[]fields{started("daytona", "running", ago(time.Hour)), started("daytona", "expired", ago(time.Hour)).with("expires_at", noon)},
		)...)
		require.Equal(t, 600.0, m.route("daytona").ExpectedRun)

		m.record(ran("modal", "by its shape", time.Hour, "size_class", nil, "vcpus", 2, "memory_mib", 4096)...)
		restarted := m.restarted()
		m.eventually(func() bool { return restarted.route("daytona").ExpectedRun == 10.5 })
		require.Equal(t, 600.0, m.rival().route("daytona").ExpectedRun)
		m.SetNow(noon.Add(time.Minute))
		m.eventually(func() bool { return m.route("daytona").ExpectedRun == 10.5 })
	})
}

func TestOnlyASandboxThatFollowedItsDecisionIsRouted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.configure(fields{"enabled": true})
		moved := m.route("modal", "daytona").ID
		stayed := m.route("daytona", "modal").ID
		m.eventually(func() bool { // a decision reaches the disk in the background if that is slow
			_, found, err := db.Find[int](t.Context(), m.DB, "find a reroute", "SELECT 1 FROM sandbox_moves")
			return found && err == nil
		})

		m = m.restarted()
		m.key = m.key.WithoutRequestValidation() // One decision_id below is a number.
		const run = 10 * time.Minute
		m.record(slices.Concat(
			ran("Daytona", "followed", run, "decision_id", strings.ToUpper(moved)),
			ran("daytona", "resized", run, "decision_id", moved, "size_class", "lg"),
			ran("modal", "fell-back", run, "decision_id", moved),
			ran("daytona", "baseline", run, "decision_id", stayed),
			ran("daytona", "malformed", run, "decision_id", 7),
			ran("daytona", "unknown", run, "decision_id", "00000000-0000-4000-8000-000000000000"),
		)...)
		m.shows("followed", fields{"routed_from": "modal", "estimated_cost_usd": 0.0276, "baseline_cost_usd": 0.03966})
		m.shows("resized", fields{"routed_from": "modal", "baseline_cost_usd": nil})
		totals := m.report("").Totals
		require.Equal(t, []any{2, pricing.USD(0.01206)}, []any{totals.Routed, totals.Saved})

		rival := m.rival()
		rival.record(ran("daytona", "followed", run, "decision_id", moved)...)
		require.Equal(t, sandboxTotals{Sandboxes: 1, Cost: pricing.USD(0.0276)}, rival.report("").Totals)
	})
}

func TestAnAbortedCreateDoesNotCountAgainstItsProvider(t *testing.T) {
	m := newTeam(t)
	var events []fields
	for i := range 20 {
		at := ago(time.Duration(i) * time.Second)
		aborted := fields{"type": "failed", "provider": "daytona", "at": at, "failure_class": "aborted"}
		events = append(events, aborted, started("daytona", fmt.Sprint(i), at))
		if i < 5 {
			events = append(events, aborted.with("failure_class", "quota")) // an abort must not hide a failure of the same instant
		}
	}
	m.record(events...)

	m.configure(fields{"enabled": true, "own_measurements": true})
	m.eventually(func() bool { return m.route("daytona").Candidates[0]["success_rate_source"] == "own" })
	require.Equal(t, 0.8, m.route("daytona").Candidates[0]["success_rate"])
}

func TestAnOutageMovesAProviderLastUntilAnHourHasPassed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.configure(fields{"enabled": true})
		for i := range 20 {
			m.record(fields{"type": "failed", "provider": "daytona", "at": ago(time.Duration(i) * time.Second), "failure_class": "capacity"})
		}
		route := func() sandboxDecision { return m.route("vercel", "daytona", "mystery") }
		require.Equal(t, "daytona", route().Provider, "own measurements are off")

		m.configure(fields{"own_measurements": true})
		m.eventually(func() bool { return route().Provider == "vercel" })
		during := route()
		require.Equal(t, []string{"vercel", "mystery", "daytona"}, during.Order)
		require.Subset(t, during.Candidates[2], fields{"success_rate": 0.0, "success_rate_source": "own", "start_time_source": "benchmark"})
		require.Equal(t, "daytona", m.route("daytona", "vercel").Provider, "the baseline is never moved for it")
		require.Zero(t, m.report("").Totals, "a failed create is no sandbox")

		m.SetNow(noon.Add(time.Hour))
		m.eventually(func() bool { return route().Provider == "daytona" })
	})
}

func TestOwnStartTimesReplaceTheBenchmarks(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.configure(fields{"enabled": true, "policy": "fastest", "own_measurements": true})
		timed := func(id int, at time.Time) fields {
			return started("e2b", fmt.Sprint(id), at).with("create_requested_at", at.Add(-time.Duration(100+id)*time.Millisecond))
		}
		for id := range 19 {
			m.record(timed(id, ago(6*24*time.Hour)))
		}
		m.record(timed(50, ago(8*24*time.Hour)), started("e2b", "untimed", noon))
		require.Equal(t, "daytona", m.route("daytona", "e2b").Provider)

		m.record(timed(19, noon))
		m = m.restarted()
		m.eventually(func() bool { return m.route("daytona", "e2b").Provider == "e2b" })
		require.Subset(t, m.route("daytona", "e2b").Candidates[0],
			fields{"provider": "e2b", "start_time_ms": 109.5, "start_time_source": "own", "success_rate_source": "benchmark"})
	})
}

func TestSandboxSettingsChangeOnlyWhatIsSent(t *testing.T) {
	m := newTeam(t)
	admin := m.SignedIn(account.Admin)
	defaults := fields{"enabled": false, "policy": "cheapest", "own_measurements": false}
	for body, want := range map[string]string{
		`{"enabled":true,"policy":"dearest"}`: "policy: \"dearest\" is not one of cheapest, balanced, fastest",
		`{"enabled":true,"polcy":"fastest"}`:  "polcy: is not a known field",
		`{"enabled":"yes"}`:                   "enabled: must be true or false",
		`null`:                                "Expected a JSON object",
	} {
		assert.Contains(t, admin.Put(sandboxSettingsPath, body).Refused(http.StatusBadRequest), want)
	}
	m.key.Put(sandboxSettingsPath, `{"enabled":true}`).Refused(http.StatusForbidden)
	m.SignedIn(account.Member).Put(sandboxSettingsPath, `{"enabled":true}`).Refused(http.StatusForbidden)
	require.EqualValues(t, defaults, m.key.Get(sandboxSettingsPath).Data())

	admin.WithoutRequestValidation().Put(sandboxSettingsPath, `{"policy":" Balanced "}`).Data()
	require.EqualValues(t, defaults.with("enabled", true, "policy", "balanced"), admin.Put(sandboxSettingsPath, `{"enabled":true}`).Data())
	require.EqualValues(t, defaults, m.rival().key.Get(sandboxSettingsPath).Data())
}
