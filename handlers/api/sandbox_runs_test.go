package api_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
)

// The lives in this file begin 100 hours before noon, on E2B, where an md costs $0.1656 an hour.
func hour(n float64) time.Time {
	return ago(100 * time.Hour).Add(time.Duration(n * float64(time.Hour)))
}

// event has no sandbox_id yet. more is as for with.
func event(eventType string, hours float64, more ...any) fields {
	return fields{"type": eventType, "provider": "e2b", "at": hour(hours)}.with(more...)
}

func startAt(hours float64, more ...any) fields {
	return event("started", hours, "size_class", "md").with(more...)
}

func runOf(state string, hours, cost float64, more ...any) fields {
	return fields{"state": state, "run_seconds": hours * 3600, "estimated_cost_usd": cost, "capped": false}.with(more...)
}

func cappedRun(state string, hours, cost, uncapped float64) fields {
	return runOf(state, hours, cost, "capped", true, "uncapped_cost_usd", uncapped)
}

var lives = []struct {
	name   string
	events []fields
	want   []fields
}{
	{
		name:   "a pause is not billed",
		events: []fields{startAt(0), event("paused", 0.5), event("resumed", 4.5), event("stopped", 5)},
		want:   []fields{runOf("paused", 0.5, 0.0828, "run", 1.0), runOf("stopped", 0.5, 0.0828, "run", 2.0)},
	},
	{
		name:   "a start after a pause and a resume after a stop both open a run",
		events: []fields{startAt(0), event("paused", 1), event("started", 2), event("stopped", 3), event("resumed", 99)},
		want:   []fields{runOf("paused", 1, 0.1656), runOf("stopped", 1, 0.1656), runOf("running", 1, 0.1656)},
	},
	{
		name:   "a resume alone opens the first run",
		events: []fields{event("resumed", 0, "size_class", "md"), event("stopped", 1)},
		want:   []fields{runOf("stopped", 1, 0.1656, "run", 1.0)},
	},
	{
		name:   "an opening changes nothing while a run is open",
		events: []fields{startAt(0), startAt(1, "size_class", "xl"), event("resumed", 2), event("stopped", 3)},
		want:   []fields{runOf("stopped", 3, 0.4968, "size_class", "md")},
	},
	{
		name:   "a closing changes nothing while no run is open",
		events: []fields{startAt(0), event("paused", 1), event("stopped", 5), event("extended", 6)},
		want:   []fields{{"run_seconds": 3600.0, "estimated_cost_usd": 0.1656}},
	},
	{
		name: "a run takes the size and tags of the one before unless it has its own",
		events: []fields{
			startAt(0, "metadata", fields{"customer": "acme"}), event("paused", 1),
			event("resumed", 2, "size_class", "lg"), event("paused", 3),
			event("resumed", 4, "metadata", fields{"team": "ml"}), event("stopped", 5),
		},
		want: []fields{
			runOf("paused", 1, 0.1656),
			runOf("paused", 1, 0.3312, "tags", map[string]any{"customer": "acme"}),
			runOf("stopped", 1, 0.3312, "tags", map[string]any{"team": "ml"}),
		},
	},
	{
		name:   "a closing gives the size that the start lacked",
		events: []fields{event("started", 0), event("paused", 1, "vcpus", 4, "memory_mib", 8192)},
		want:   []fields{runOf("paused", 1, 0.3312, "default_size", false)},
	},
	{
		name:   "a closing does not replace the size of the start",
		events: []fields{startAt(0), event("stopped", 1, "size_class", "lg")},
		want:   []fields{runOf("stopped", 1, 0.1656)},
	},
	{
		name:   "a restart at one instant gives two runs",
		events: []fields{startAt(0), event("stopped", 1), startAt(1), event("stopped", 3)},
		want:   []fields{runOf("stopped", 1, 0.1656), runOf("stopped", 2, 0.3312)},
	},
	{
		name:   "a start and a stop at one instant give a run of no length",
		events: []fields{startAt(0), event("stopped", 0)},
		want:   []fields{runOf("stopped", 0, 0)},
	},
	{
		name:   "openings at one instant merge, and so do closings",
		events: []fields{startAt(0), event("resumed", 0, "metadata", fields{"a": "b"}), event("paused", 1), event("stopped", 1)},
		want:   []fields{runOf("stopped", 1, 0.1656, "tags", map[string]any{"a": "b"})},
	},
	{
		name:   "a stop before a lone start ends it at once",
		events: []fields{event("stopped", 0), startAt(1)},
		want:   []fields{runOf("stopped", 0, 0)},
	},
	{
		name:   "a pause before a lone start does not",
		events: []fields{event("paused", 98), startAt(99)},
		want:   []fields{runOf("running", 1, 0.1656)},
	},
	{
		name:   "a stop before a start that has its own stop changes nothing",
		events: []fields{event("stopped", 0), startAt(1), event("stopped", 2)},
		want:   []fields{runOf("stopped", 1, 0.1656)},
	},
	{
		name:   "an extension moves the expiry later",
		events: []fields{startAt(0, "expires_at", hour(1)), event("extended", 0.5, "expires_at", hour(3))},
		want:   []fields{runOf("expired", 3, 0.4968)},
	},
	{
		name:   "an extension moves the expiry earlier",
		events: []fields{startAt(0, "expires_at", hour(5)), event("extended", 1, "expires_at", hour(2))},
		want:   []fields{runOf("expired", 2, 0.3312)},
	},
	{
		name:   "an extension with no expiry keeps the one in force",
		events: []fields{startAt(0, "expires_at", hour(2)), event("extended", 1)},
		want:   []fields{runOf("expired", 2, 0.3312)},
	},
	{
		name:   "an extension after the expiry revives the run",
		events: []fields{startAt(90, "expires_at", hour(91)), event("extended", 95)},
		want:   []fields{runOf("running", 10, 1.656)},
	},
	{
		name:   "of two expiries at one instant the later holds",
		events: []fields{startAt(0), event("extended", 1, "expires_at", hour(3)), event("extended", 1, "expires_at", hour(2))},
		want:   []fields{runOf("expired", 3, 0.4968)},
	},
	{
		name:   "an opening after the expiry closes the run there",
		events: []fields{startAt(0, "expires_at", hour(1)), event("resumed", 5), event("stopped", 7)},
		want:   []fields{runOf("expired", 1, 0.1656), runOf("stopped", 2, 0.3312)},
	},
	{
		name:   "an opening after a day of silence closes the run at its cap",
		events: []fields{startAt(0), startAt(30), event("stopped", 31)},
		want:   []fields{{"run_seconds": 86400.0, "estimated_cost_usd": 3.9744, "capped": true, "state": "expired"}, runOf("stopped", 1, 0.1656)},
	},
	{
		name:   "an opening after exactly a day is only a sign of life",
		events: []fields{startAt(0), startAt(24)},
		want:   []fields{cappedRun("running", 48, 7.9488, 16.56)},
	},
	{
		name:   "a long run with a stop is costed in full",
		events: []fields{startAt(0), event("stopped", 46)},
		want:   []fields{runOf("stopped", 46, 7.6176)},
	},
	{
		name:   "so is one that pauses before its expiry",
		events: []fields{startAt(0, "expires_at", hour(50)), event("paused", 46)},
		want:   []fields{runOf("paused", 46, 7.6176)},
	},
	{
		name:   "a run with no stop is capped",
		events: []fields{startAt(0)},
		want:   []fields{cappedRun("running", 24, 3.9744, 16.56)},
	},
	{
		name:   "so is one that expires after more than a day",
		events: []fields{startAt(0, "expires_at", hour(50))},
		want:   []fields{cappedRun("expired", 24, 3.9744, 8.28)},
	},
	{
		name:   "so is one that stops after its expiry",
		events: []fields{startAt(0, "expires_at", hour(1)), event("stopped", 46)},
		want:   []fields{cappedRun("stopped", 24, 3.9744, 7.6176)},
	},
	{
		name:   "the cap counts from the last sign of life",
		events: []fields{startAt(0), event("extended", 20), event("extended", 50)},
		want:   []fields{cappedRun("running", 74, 12.2544, 16.56)},
	},
}

func TestRunsFollowFromEventsInAnyOrder(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, server team) {
		for _, life := range lives {
			t.Run(life.name, func(t *testing.T) {
				m := team{Server: server.Server, t: t, key: server.key.For(t)}
				eventsOf := func(id string) []fields {
					return domain.Map(life.events, func(e fields) fields { return e.with("sandbox_id", id) })
				}

				together := t.Name() + "/together"
				require.Empty(t, m.send(eventsOf(together)).Rejected)
				m.shows(together, life.want...)

				backward := t.Name() + "/backward"
				for _, e := range slices.Backward(eventsOf(backward)) {
					m.send([]fields{e})
				}
				require.Equal(t, len(life.events), m.send(eventsOf(backward)).Duplicates)
				m.shows(backward, life.want...)
			})
		}
	})
}

func TestRestartsUnderOneIDAreOneSandboxWithSeveralRuns(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		for i, length := range []time.Duration{10 * time.Minute, 20 * time.Minute, 30 * time.Minute} {
			start := hour(float64(i))
			m.record(started("e2b", "a", start), stopped("e2b", "a", start.Add(length)))
		}
		m.totalsAre("", fields{"sandboxes": 1.0, "runs": 3.0, "run_seconds": 3600.0, "estimated_cost_usd": 0.1656})
		m.totalsAre("from="+hour(1).Format(time.RFC3339), fields{"sandboxes": 0.0, "runs": 2.0, "estimated_cost_usd": 0.138})
	})
}

func TestEachRunIsRoundedAndGivenItsMinimum(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		// Vercel bills whole minutes, at $0.00568 each for an md.
		m.record(
			started("vercel", "a", hour(0)), paused("vercel", "a", hour(0).Add(time.Second)),
			resumed("vercel", "a", hour(1)), stopped("vercel", "a", hour(1).Add(61*time.Second)),
		)
		m.shows("a", fields{"estimated_cost_usd": 0.00568}, fields{"estimated_cost_usd": 0.01136})
	})
}

func TestAResumedRunKeepsItsDecision(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		m.configure(fields{"enabled": true})
		m.record(
			started("daytona", "a", hour(0)).with("decision_id", m.route("modal", "daytona").ID), paused("daytona", "a", hour(1)),
			resumed("daytona", "a", hour(5)), stopped("daytona", "a", hour(6)),
		)
		routed := fields{"routed_from": "modal", "baseline_cost_usd": 0.23796}
		m.shows("a", routed, routed)
		m.totalsAre("", fields{"saved_usd": 0.14472})
		m.totalsAre("state=paused", fields{"runs": 1.0, "running": 0.0, "saved_usd": 0.07236})
	})
}

func TestADuplicateIsKeptUntilALaterArrivalGivesItMeaning(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(stopped("e2b", "a", hour(5)))
		m.record(started("e2b", "a", hour(0)))
		require.Equal(t, 1, m.send([]fields{resumed("e2b", "a", hour(4))}).Duplicates)
		m.shows("a", runOf("stopped", 5, 0.828))

		m.record(paused("e2b", "a", hour(1)))
		m.shows("a", runOf("paused", 1, 0.1656), runOf("stopped", 1, 0.1656))
		m.totalsAre("", fields{"sandboxes": 1.0, "runs": 2.0, "estimated_cost_usd": 0.3312})
	})
}

func TestARunKeepsItsPricesUnlessItTurnsOutToBeAnotherMachine(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		m.record(started("e2b", "sized", hour(0)), started("e2b", "unsized", hour(0)).with("size_class", nil))
		m.admin().Put(ratesPath, fields{"provider": "e2b", "discount_percent": 50}).Data()
		m.record(
			paused("e2b", "sized", hour(1)), resumed("e2b", "sized", hour(2)), stopped("e2b", "sized", hour(3)),
			stopped("e2b", "unsized", hour(1)).with("size_class", "md"),
		)
		m.shows("sized", runOf("paused", 1, 0.1656), runOf("stopped", 1, 0.0828))
		m.shows("unsized", runOf("stopped", 1, 0.0828))
	})
}
