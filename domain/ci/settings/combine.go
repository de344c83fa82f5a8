package settings

import (
	"cmp"
	"time"
)

// Combine joins two sets of values for one level, as when a repository takes a name that has settings already.
// The limits of both hold. Where both choose a policy, other's is kept.
func (s Values) Combine(other Values) Values {
	return Values{
		Policy:           cmp.Or(other.Policy, s.Policy),
		Enabled:          stricter(s.Enabled, other.Enabled, isOff),
		Release:          stricter(s.Release, other.Release, isOn), // a release tries no new runner
		AllowGPU:         stricter(s.AllowGPU, other.AllowGPU, isOff),
		PausedUntil:      stricter(s.PausedUntil, other.PausedUntil, time.Time.After),
		MaxCores:         stricter(s.MaxCores, other.MaxCores, cmp.Less),
		RolloutPercent:   stricter(s.RolloutPercent, other.RolloutPercent, cmp.Less),
		Rescue:           stricter(s.Rescue, other.Rescue, isOff),
		AllowedProviders: allowedByBoth(s.AllowedProviders, other.AllowedProviders),
		AllowedOS:        allowedByBoth(s.AllowedOS, other.AllowedOS),
		AllowedArch:      allowedByBoth(s.AllowedArch, other.AllowedArch),
	}
}

// stricter returns the stricter of two values, either of which may be unset.
func stricter[T any](a, b *T, isStricter func(a, b T) bool) *T {
	if b == nil || (a != nil && isStricter(*a, *b)) {
		return a
	}
	return b
}

func isOn(a, _ bool) bool {
	return a
}

func isOff(a, _ bool) bool {
	return !a
}

func allowedByBoth[T comparable](a, b []T) []T {
	if b == nil {
		return a
	}
	return intersect(a, b)
}
