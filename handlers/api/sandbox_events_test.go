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

	"autopilot/domain/account"
	"autopilot/domain/sandbox"
)

func (m team) warnings() []sandbox.IngestWarning {
	notices, err := m.Sandboxes.IngestWarnings(m.t.Context(), m.Caller("Acme", account.Owner))
	require.NoError(m.t, err)
	return notices
}

func TestABadEventIsRejectedAloneWithItsCause(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.key = m.key.WithoutRequestValidation()
		good := started("daytona", "bad", noon)
		cases := []struct {
			event any
			want  string
		}{
			{"started", "an event must be an object"},
			{nil, "type:"},
			{good.with("type", "killed"), `type: "killed" is not one of started, resumed, extended, paused, stopped, failed`},
			{good.with("type", "voided"), `type: "voided" is not one of`},
			{good.with("provider", nil), "provider: must be a name"},
			{good.with("provider", strings.Repeat("p", 65)), "provider: must be a name"},
			{good.with("provider", "day\x00tona"), "provider: must be a name"},
			{good.with("sandbox_id", " "), "sandbox_id: must be a string"},
			{good.with("sandbox_id", 7), "sandbox_id: must be a string"},
			{good.with("sandbox_id", "a\x00b"), "sandbox_id: must be a string"},
			{good.with("sandbox_id", strings.Repeat("é", 129)), "sandbox_id: must be a string of 1 to 256 bytes"},
			{good.with("at", nil), "at: must be an RFC 3339 time"},
			{good.with("at", 20261120), "at: is a number, but not a Unix time"},
			{good.with("at", "Fri Nov 20 05:00:00 CST 2026"), "at: has the zone abbreviation CST"},
			{good.with("at", "2026-11-20T11:00:00"), "at: has no UTC offset"},
			{good.with("at", "2019-12-31T23:59:59Z"), "at: is before 2020"},
			{good.with("at", noon.Add(time.Hour+time.Second)), "at: is more than an hour ahead"},
		}
		events := []any{started("daytona", strings.Repeat("é", 128), ago(time.Minute))}
		for _, c := range cases {
			events = append(events, c.event)
		}
		r := m.send(append(events, started("daytona", "an hour ahead", noon.Add(time.Hour))))

		require.Equal(t, 2, r.Accepted)
		require.Len(t, r.Rejected, len(cases))
		for i, c := range cases {
			assert.Equal(t, i+1, r.Rejected[i].Index)
			assert.Contains(t, r.Rejected[i].Message, c.want)
		}
		require.Equal(t, 2, m.report("").Totals.Sandboxes)
		require.Len(t, m.warnings(), len(cases))
	})
}

func TestABadOptionalFieldIsDroppedAndTheEventKept(t *testing.T) {
	m := newTeam(t)
	m.key = m.key.WithoutRequestValidation()
	for i, c := range []struct {
		sent  []any
		shown fields
		want  string
	}{
		{[]any{"expires_at", ago(2 * time.Hour)}, fields{"state": "running"}, "expires_at: was dropped: it comes before the start"},
		{[]any{"expires_at", "soon"}, fields{"state": "running"}, "expires_at: was dropped"},
		{[]any{"expires_at", 300}, fields{"state": "running"}, "expires_at: was dropped: it is a number, but not a Unix time"},
		{[]any{"decision_id", 7}, fields{"routed_from": nil}, "decision_id: was dropped"},
		{[]any{"gpu", "H100:many"}, fields{"estimated_cost_usd": nil}, "gpu: was read as a GPU of no stated type"},
		{[]any{"create_requested_at", noon}, fields{"estimated_cost_usd": 0.1656}, "create_requested_at: was dropped"},
		{[]any{"gpus", "H100"}, fields{"estimated_cost_usd": 0.1656}, "gpus: was ignored"},
		{[]any{"metadata", "acme"}, fields{"tags": map[string]any{}}, "metadata: was dropped"},
		{[]any{"size_class", 2}, fields{"estimated_cost_usd": nil, "default_size": false}, "size: was dropped"},
		{[]any{"size_class", nil, "vcpus", 2}, fields{"estimated_cost_usd": nil, "default_size": false}, "size: was dropped"},
		{[]any{"size_class", nil, "vcpus", 1e300, "memory_mib", 1e300}, fields{"estimated_cost_usd": nil}, "size: was dropped"},
	} {
		id := fmt.Sprint(i)
		r := m.send([]fields{stopped("daytona", "other", noon), started("daytona", id, ago(time.Hour)).with(c.sent...)})
		require.Len(t, r.Warnings, 1, c.want)
		assert.Equal(t, 1, r.Warnings[0].Index)
		assert.Contains(t, r.Warnings[0].Message, c.want)
		assert.True(t, strings.HasPrefix(c.want, r.Warnings[0].Field+": "), r.Warnings[0].Field)

		m.shows(id, c.shown)
		latest := m.warnings()[0]
		assert.Equal(t, []any{id, false}, []any{latest.ID, latest.Rejected})
		assert.Contains(t, latest.Message, c.want)
	}
}

func TestCPUTimeThatTheMachineCannotHaveUsedIsNamedAndNotBilled(t *testing.T) {
	m := newTeam(t)
	r := m.send([]fields{started("vercel", "a", ago(time.Hour)), stopped("vercel", "a", noon).with("active_cpu_ms", 36_000_000)})

	require.Len(t, r.Warnings, 1)
	require.Equal(t, []any{1, "active_cpu_ms"}, []any{r.Warnings[0].Index, r.Warnings[0].Field})
	require.Contains(t, m.warnings()[0].Message, "active_cpu_ms: was ignored")
	m.shows("a", fields{"estimated_cost_usd": 0.3408})
}

func TestTheAnswerNamesAFieldThatAnEventDoesNotHave(t *testing.T) {
	m := newTeam(t)
	r := m.send([]fields{
		started("daytona", "a", ago(time.Hour)).with("expire_at", noon),
		stopped("daytona", "a", noon).with("metadata", fields{"customer": "acme"}),
	})
	require.Equal(t, 2, r.Accepted)
	require.Equal(t, []eventProblem{
		{Index: 0, Field: "expire_at", Message: "expire_at: was ignored: it is not a field of started events"},
		{Index: 1, Field: "metadata", Message: "metadata: was ignored: it is not a field of stopped events"},
	}, r.Warnings)
	require.Equal(t, []eventProblem{}, m.send(ran("daytona", "clean", time.Hour)).Warnings)
}

func TestEveryTimeOfAnEventMayBeAUnixTime(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		start := ago(48 * time.Hour).Add(123 * time.Millisecond)
		for name, format := range map[string]func(time.Time) any{
			"seconds":      func(at time.Time) any { return float64(at.UnixMilli()) / 1000 },
			"milliseconds": func(at time.Time) any { return at.UnixMilli() },
			"microseconds": func(at time.Time) any { return fmt.Sprint(at.UnixMicro()) },
			"nanoseconds":  func(at time.Time) any { return at.UnixNano() },
			"printed":      func(at time.Time) any { return at.String() },
		} {
			event := started("daytona", name, start).with(
				"at", format(start), "expires_at", format(start.Add(5*time.Minute)), "create_requested_at", format(start.Add(-time.Second)))
			require.Empty(t, m.send([]fields{event}).Warnings, name)
			m.shows(name, fields{"started_at": "2026-11-18T12:00:00.123Z", "state": "expired", "estimated_cost_usd": 0.0138})
		}
		require.Equal(t, 5, m.report(fmt.Sprint("from=", start.UnixMilli(), "&to=", start.Unix()+1)).Totals.Sandboxes)

		m.record(started("daytona", "mixed", noon).with("at", ago(time.Hour).Unix(), "expires_at", ago(55*time.Minute).UnixMilli()))
		m.shows("mixed", fields{"estimated_cost_usd": 0.0138})
	})
}

func TestTheLatestHundredRejectionsAndDropsAreKept(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.key = m.key.WithoutRequestValidation()
		m.record(started("daytona", "dropped", noon).with("expires_at", "soon"))
		for batch := range 2 {
			var events []fields
			for i := range 70 {
				events = append(events, started("daytona", fmt.Sprint(batch*70+i), noon).with("at", nil))
			}
			m.send(events)
		}
		m.rival().key.WithoutRequestValidation().Post(eventsPath, fields{"events": []fields{{}}}).Data()
		notices := m.warnings()
		require.Len(t, notices, 101)
		require.Equal(t, []string{"139", "40", "dropped"}, []string{notices[0].ID, notices[99].ID, notices[100].ID})
	})
}

func TestEventsAreReadHoweverTheyAreSpelled(t *testing.T) {
	m := newTeam(t)
	m.key = m.key.WithoutRequestValidation()
	for i, at := range []string{"2026-11-20T11:00:00Z", "2026-11-20T16:30:00+05:30", "2026-11-20 06:00:00.000123-0500", "2026-11-20t11:00:00z"} {
		id := fmt.Sprint(i)
		m.record(fields{"type": " Started", "provider": "DAYTONA ", "sandbox_id": id, "at": at, "size_class": " MD", "metadata": nil, "later": 1})
		m.shows(id, fields{"provider": "daytona", "started_at": "2026-11-20T11:00:00Z", "size_class": "md", "estimated_cost_usd": 0.1656})
	}
	require.Empty(t, m.warnings())
}

func TestTagsAreKeptAsSentWithinTheirLimits(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		m.record(started("daytona", "kinds", noon).with("metadata", fields{
			"Key": " Acme ", "id": int64(1<<62 + 1), "paid": true, "empty": "", "nul": "a\x00b", "long": "a" + strings.Repeat("é", 200),
			"null": nil, "list": []int{1}, "object": fields{}, "": "x", strings.Repeat("k", 65): "x",
		}))
		m.shows("kinds", fields{"tags": map[string]any{
			"Key": " Acme ", "id": "4611686018427387905", "paid": "true", "empty": "", "nul": "ab", "long": "a" + strings.Repeat("é", 127),
		}})

		sent := fields{"a": nil}
		kept := map[string]any{}
		for i := 10; i < 40; i++ {
			sent[fmt.Sprint("k", i)] = "v"
			if i < 30 {
				kept[fmt.Sprint("k", i)] = "v"
			}
		}
		m.record(started("daytona", "many", noon).with("metadata", sent))
		m.shows("many", fields{"tags": kept})
	})
}

func TestAnEventThatChangesNothingIsADuplicate(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		failure := fields{"type": "failed", "provider": "daytona", "at": noon, "decision_id": "a"}
		m.record(append(ran("daytona", "a", time.Hour), failure)...)
		r := m.restarted().send([]fields{
			started("Daytona", "a", ago(time.Minute)).with("size_class", "xl"), stopped("daytona", "a", noon.Add(time.Minute)),
			failure.with("failure_class", "auth"),
			started("modal", "a", noon), started("daytona", "A", noon), failure.with("decision_id", "b"),
		})
		require.Equal(t, []int{3, 3}, []int{r.Accepted, r.Duplicates})
		m.shows("a&provider=daytona", fields{"size_class": "md", "run_seconds": 3600.0})
	})
}

func TestSizesStopsAndExpiriesDecideTheCost(t *testing.T) {
	m := newTeam(t)
	expiring := func(id string) fields {
		return started("daytona", id, ago(time.Hour)).with("expires_at", ago(30*time.Minute))
	}
	m.record(slices.Concat(
		ran("runloop", "no-default", time.Hour, "size_class", nil),
		ran("daytona", "unknown-size", time.Hour, "size_class", "9xl"),
		ran("vercel", "backwards", -time.Minute),
		ran("daytona", "long", 30*time.Hour),
		[]fields{expiring("earlier"), stopped("daytona", "earlier", ago(50*time.Minute)), expiring("later"), stopped("daytona", "later", noon)},
		[]fields{expiring("not-yet").with("expires_at", "9999-12-31T23:59:59Z"), stopped("daytona", "waiting", noon)},
	)...)
	m.shows("no-default", fields{"estimated_cost_usd": nil, "default_size": false, "vcpus": nil})
	m.shows("unknown-size", fields{"estimated_cost_usd": nil, "size_class": "9xl"})
	m.shows("backwards", fields{"run_seconds": 0.0, "estimated_cost_usd": 0.00568})
	m.shows("long", fields{"run_seconds": 108000.0, "capped": false, "estimated_cost_usd": 4.968})
	m.shows("earlier", fields{"state": "stopped", "run_seconds": 600.0})
	m.shows("later", fields{"state": "stopped", "run_seconds": 3600.0})
	m.shows("not-yet", fields{"state": "running", "run_seconds": 3600.0, "stopped_at": nil})
	totals := m.report("").Totals
	require.Equal(t, []int{7, 2, 1, 0}, []int{totals.Sandboxes, totals.Unpriced, totals.Running, totals.Expired})
}

func TestABatchThatCannotBeReadIsRefusedWhole(t *testing.T) {
	m := newTeam(t)
	event := started("daytona", "a", noon)
	assert.Contains(t, m.key.Post(eventsPath, event).Refused(http.StatusBadRequest), "events: is required")
	assert.Contains(t, m.key.Post(eventsPath, fields{"events": event}).Refused(http.StatusBadRequest), "events: must be a list")
	assert.Contains(t, m.key.Post(eventsPath, fields{"events": slices.Repeat([]fields{event}, 1001)}).Refused(http.StatusBadRequest), "at most 1000")
	m.key.With("Expect", "100-continue").Post(eventsPath, strings.Repeat(" ", 8<<20+1)).Refused(http.StatusRequestEntityTooLarge)
	require.Zero(t, m.report("").Totals)

	require.Zero(t, m.send([]fields{}).Accepted)
	require.Equal(t, 999, m.send(slices.Repeat([]fields{event}, 1000)).Duplicates)
}
