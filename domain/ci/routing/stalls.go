package routing

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

const (
	// A provider that leaves a job waiting for stallAfter is skipped for stallFor.
	stallAfter    = 10 * time.Minute
	stallCooldown = 30 * time.Minute
)

// waitingWindow returns the period in which a job that is still waiting must have been queued to stall its provider now.
func waitingWindow(now time.Time) domain.Period {
	return domain.Period{From: now.Add(-stallAfter - stallCooldown + time.Millisecond), To: now.Add(-stallAfter + time.Millisecond)}
}

// stalledUntil returns until when each stalled provider is skipped, given when its latest long-waiting job was queued. A job
// that has started on the provider since then ends the stall.
func stalledUntil(resolved settings.Resolved, waitingSince map[string]time.Time) map[string]time.Time {
	until := map[string]time.Time{}
	for provider, queued := range waitingSince {
		until[provider] = queued.Add(stallAfter + stallCooldown)
	}
	for _, seen := range resolved.Config.SeenLabels {
		r, _ := resolved.Catalog.Find(seen.Label)
		if seen.StartedAt.After(waitingSince[r.Provider]) {
			delete(until, r.Provider)
		}
	}
	return until
}
