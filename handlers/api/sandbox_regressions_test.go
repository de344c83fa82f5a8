package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/domain/pricing"
)

// Each of these is a fault that was reported in a similar system.

// radixark/miles#1711
func TestForgottenSandboxesStopCostingAfterADay(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		for i := range 30 {
			m.record(started("daytona", fmt.Sprint(i), ago(25*time.Hour)))
		}
		require.Equal(t, sandboxTotals{Sandboxes: 30, Running: 30, Cost: pricing.USD(119.232)}, m.report("").Totals)
		m.shows("7", fields{"state": "running", "capped": true, "estimated_cost_usd": 3.9744})
	})
}

// kortix-ai/suna#3543
func TestAStopThatComesWeeksLateCorrectsTheCost(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		start := ago(18 * 24 * time.Hour)
		m.record(started("vercel", "a", start))
		require.Equal(t, pricing.USD(8.1792), m.report("").Totals.Cost)
		m.record(stopped("vercel", "a", start.Add(300*time.Second)))
		require.Equal(t, sandboxTotals{Sandboxes: 1, Cost: pricing.USD(0.0284)}, m.report("").Totals)
	})
}

func TestASandboxThatItsProviderEndedIsNotCostedForADay(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		start := ago(24 * time.Hour)
		m.record(started("e2b", "a", start).with("size_class", nil, "expires_at", start.Add(300*time.Second)))
		require.Equal(t, sandboxTotals{Sandboxes: 1, Expired: 1, Cost: pricing.USD(0.009075)}, m.report("").Totals)
		m.shows("a", fields{"state": "expired", "default_size": true, "vcpus": 2.0, "memory_mib": 512.0, "stopped_at": nil})
	})
}

// openmeterio/openmeter#5118
func TestABatchThatTheStoreFailedIsStoredOnceWhenSentAgain(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.key = m.key.WithoutRequestValidation()
		rename := func(from, to string) {
			err := db.Exec(t.Context(), m.DB, "rename a table", "ALTER TABLE "+from+" RENAME TO "+to)
			require.NoError(t, err)
		}
		// The notice of the dropped field is written last, so the failure comes after the sandbox's own rows.
		batch := ran("daytona", "a", time.Hour, "expires_at", "soon")
		rename("sandbox_notices", "out_of_order")
		m.key.Post(eventsPath, fields{"events": batch}).Refused(http.StatusInternalServerError)
		rename("out_of_order", "sandbox_notices")

		m.record(batch...)
		require.Equal(t, sandboxTotals{Sandboxes: 1, Cost: pricing.USD(0.1656)}, m.report("").Totals)
	})
}

// getlago/lago-api#3049
func TestADuplicateDoesNotSpoilItsBatch(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		a := started("daytona", "A", noon)
		b := started("daytona", "B", noon)
		c := started("daytona", "C", noon)
		var got [][2]int
		for _, batch := range [][]fields{{a, b}, {a, b, c}, {c, c}} {
			r := m.send(batch)
			got = append(got, [2]int{r.Accepted, r.Duplicates})
		}
		require.Equal(t, [][2]int{{2, 0}, {1, 2}, {0, 2}}, got)
		require.Equal(t, 3, m.report("").Totals.Sandboxes)
	})
}

// BerriAI/litellm#21894
func TestTagsDoNotMultiplyTheTotal(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(slices.Concat(ran("daytona", "a", time.Hour, "metadata", fields{"x": "1", "y": "1", "z": "1"}), ran("daytona", "b", time.Hour))...)
		report := m.report("")
		require.Equal(t, pricing.USD(0.3312), report.Totals.Cost)
		require.Len(t, report.ByTag, 3)
		for i, key := range []string{"x", "y", "z"} {
			require.Equal(t, reportRow{Key: key, Value: "1", Sandboxes: 1, RunSeconds: 3600, Cost: pricing.USD(0.1656)}, report.ByTag[i])
		}
	})
}

// flexprice/flexprice#612
func TestAStopWaitsForItsStartAcrossARestart(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(stopped("daytona", "a", noon.Add(450*time.Second)))
		require.Zero(t, m.report("").Totals)
		m = m.restarted()
		m.record(started("daytona", "a", noon))
		m.shows("a", fields{"state": "stopped", "run_seconds": 450.0, "estimated_cost_usd": 0.0207})
	})
}

// logtide-dev/logtide#282
func TestALateEventKeepsItsDateAndOneFromTheFutureIsRejected(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		r := m.send([]fields{started("daytona", "late", ago(27*time.Hour)), started("daytona", "early", noon.AddDate(1, 0, 0))})
		require.Len(t, r.Rejected, 1)
		require.Equal(t, 1, r.Rejected[0].Index)
		require.Contains(t, r.Rejected[0].Message, "clock")
		require.Equal(t, 1, m.report("from=2026-11-19&to=2026-11-19").Totals.Sandboxes)
		require.Zero(t, m.report("from=2026-11-20&to=2028-01-01").Totals)
	})
}
