package ci

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	// heldFor is how long a job that is never reported as finished counts against max_concurrent.
	heldFor = 6 * time.Hour
	// A provider that leaves a job waiting for stallAfter is skipped for stallFor.
	stallAfter = 10 * time.Minute
	stallFor   = 30 * time.Minute
)

// Limits caps what is moved to a provider. Nil is no limit, and 0 allows nothing.
type Limits struct {
	MaxConcurrent *int64         `json:"max_concurrent"`
	MaxPerHour    *int64         `json:"max_per_hour"`
	DailyCap      *pricing.Money `json:"daily_spend_cap"`
	MonthlyCap    *pricing.Money `json:"monthly_spend_cap"`
}

// Usage is what the jobs moved to a provider count for now.
type Usage struct {
	Concurrent int64         `json:"concurrent"`
	LastHour   int64         `json:"last_hour"`
	Today      pricing.Money `json:"spend_today_usd"`
	Month      pricing.Money `json:"spend_month_usd"`
}

// UsageWindows says since when each part of a Usage is counted.
type UsageWindows struct {
	Concurrent, LastHour, Today, Month time.Time
}

func usageWindows(now time.Time, zone *time.Location) UsageWindows {
	return UsageWindows{
		Concurrent: now.Add(-heldFor), LastHour: now.Add(-time.Hour),
		Today: domain.DayOffset(now.In(zone), 0), Month: domain.MonthOffset(now.In(zone), 0),
	}
}

func (u Usage) plus(jobs int64, costEach pricing.Money) Usage {
	cost := costEach * pricing.Money(jobs)
	return Usage{Concurrent: u.Concurrent + jobs, LastHour: u.LastHour + jobs, Today: u.Today + cost, Month: u.Month + cost}
}

// exceededBy names the first limit that a usage is past, or nothing.
func (l Limits) exceededBy(u Usage) Verdict {
	switch {
	case exceeds(u.Concurrent, l.MaxConcurrent):
		return AtMaxConcurrent
	case exceeds(u.LastHour, l.MaxPerHour):
		return AtMaxPerHour
	case exceeds(u.Today, l.DailyCap):
		return AtDailyCap
	case exceeds(u.Month, l.MonthlyCap):
		return AtMonthlyCap
	default:
		return ""
	}
}

func exceeds[N ~int64](used N, limit *N) bool {
	return limit != nil && (used > *limit || *limit == 0)
}

// waitingWindow is when a job must have been queued to be stalling its provider now.
func waitingWindow(now time.Time) domain.Period {
	return domain.Period{From: now.Add(-stallAfter - stallFor + time.Millisecond), To: now.Add(-stallAfter + time.Millisecond)}
}

// stalls returns until when each stalled provider is skipped, given when its latest long-waiting job was queued.
func (s Setup) stalls(waitingSince map[string]time.Time) map[string]time.Time {
	until := map[string]time.Time{}
	for provider, queued := range waitingSince {
		until[provider] = queued.Add(stallAfter + stallFor)
	}
	for _, seen := range s.Config.Sightings {
		if r, _ := s.Catalog.Find(seen.Label); seen.StartedAt.After(waitingSince[r.Provider]) {
			delete(until, r.Provider)
		}
	}
	return until
}
