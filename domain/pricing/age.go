package pricing

import (
	"slices"
	"time"
)

// MaxAgeDays is how long a price or a benchmark is trusted without a warning.
const MaxAgeDays = 90

// IsOld reports whether a date such as 2026-11-27 is over MaxAgeDays before today. No date is not old.
func IsOld(asOf string, today time.Time) bool {
	return asOf != "" && asOf < today.AddDate(0, 0, -MaxAgeDays).Format(time.DateOnly)
}

// IsClosed reports whether a provider has retired every runner, so that its prices can no longer change.
func (p RunnerProvider) IsClosed() bool {
	return len(p.Runners) > 0 && !slices.ContainsFunc(p.Runners, func(r Runner) bool { return !r.Retired })
}
