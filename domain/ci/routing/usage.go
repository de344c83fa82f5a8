package routing

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// concurrencyTimeout is how long a job counts, if its end is never reported, against max_concurrent.
const concurrencyTimeout = 6 * time.Hour

// Usage is how much of its limits a provider has used. Only moved jobs count.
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
		Concurrent: now.Add(-concurrencyTimeout),
		LastHour:   now.Add(-time.Hour),
		Today:      domain.DayOffset(now.In(zone), 0),
		Month:      domain.MonthOffset(now.In(zone), 0),
	}
}

func (u Usage) plus(t Totals) Usage {
	return Usage{Concurrent: u.Concurrent + t.Jobs, LastHour: u.LastHour + t.Jobs, Today: u.Today + t.Cost, Month: u.Month + t.Cost}
}

// exceededLimit returns the verdict for the first limit that a usage is over, or "" if there is none.
func exceededLimit(l settings.Limits, u Usage) Verdict {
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
