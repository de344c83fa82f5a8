package sandbox

import (
	"time"

	"autopilot/domain/pricing"
)

// MaxRun is the most run time that a sandbox is charged for.
const MaxRun = 24 * time.Hour

// State is where a sandbox is in its life.
type State string

// The states of a sandbox.
const (
	Running State = "running"
	Stopped State = "stopped"
	Expired State = "expired"
)

// States lists every state.
var States = []State{Running, Stopped, Expired}

// Key names a sandbox within an organization.
type Key struct {
	Provider string
	ID       string
}

// Sandbox is the record of one that started. A zero time is one that was not reported.
type Sandbox struct {
	Key
	RequestedAt time.Time
	StartedAt   time.Time
	StoppedAt   time.Time
	ExpiresAt   time.Time
	Size        Size
	Unsized     bool // it came with no size, so Size is its provider's default if there is one
	Tags        Tags
	Terms       *pricing.Terms // nil if unpriced

	RoutedFrom    string
	SizeAsRouted  bool
	BaselineTerms *pricing.Terms // nil unless it counts toward Saved
}

// DefaultSize reports whether the size is an assumption.
func (s Sandbox) DefaultSize() bool {
	return s.Unsized && s.Size.Valid()
}

// price applies a provider's prices to the sandbox's own cost, its baseline's, or neither, according to which the provider is.
func (s *Sandbox) price(provider string, entry pricing.SandboxProvider) {
	if provider == s.Provider {
		if s.Unsized {
			s.Size = (Size{})
			if entry.DefaultSize != nil {
				s.Size = SizeOf(*entry.DefaultSize)
			}
		}
		s.Terms = entry.Terms(s.Size.Shape)
	}
	if provider == s.RoutedFrom && s.SizeAsRouted {
		s.BaselineTerms = entry.Terms(s.Size.Shape)
	}
}

// Estimate is what a sandbox has used, and its state, at some time.
type Estimate struct {
	State        State
	Run          time.Duration
	Capped       bool
	Cost         *pricing.Money // nil if unpriced
	BaselineCost *pricing.Money
}

// FinalAt returns when the Estimate of a sandbox with no stop last changes.
func (s Sandbox) FinalAt() time.Time {
	if !s.ExpiresAt.IsZero() {
		return s.ExpiresAt
	}
	return s.StartedAt.Add(MaxRun)
}

// EstimateAt returns the sandbox's usage as of now.
func (s Sandbox) EstimateAt(now time.Time) Estimate {
	usage := Estimate{State: Running}
	end := now
	switch {
	case !s.StoppedAt.IsZero():
		usage.State = Stopped
		end = s.StoppedAt
	case !s.ExpiresAt.IsZero() && !now.Before(s.ExpiresAt):
		usage.State = Expired
		end = s.ExpiresAt
	}
	run := max(end.Sub(s.StartedAt), 0).Truncate(time.Millisecond)
	usage.Run = min(run, MaxRun)
	usage.Capped = run > MaxRun
	if s.Terms != nil {
		usage.Cost = new(s.Terms.Cost(usage.Run))
		if s.BaselineTerms != nil {
			usage.BaselineCost = new(s.BaselineTerms.Cost(usage.Run))
		}
	}
	return usage
}

// TotalsAt returns what the sandbox adds to a report as of now.
func (s Sandbox) TotalsAt(now time.Time) Totals {
	usage := s.EstimateAt(now)
	totals := Totals{
		Usage:  Usage{Sandboxes: 1, RunMS: usage.Run.Milliseconds()},
		Routed: oneIf(s.RoutedFrom != ""), Unpriced: oneIf(usage.Cost == nil),
		Running: oneIf(usage.State == Running), Expired: oneIf(usage.State == Expired),
	}
	if usage.Cost != nil {
		totals.Cost = *usage.Cost
	}
	if usage.BaselineCost != nil {
		totals.Saved = *usage.BaselineCost - *usage.Cost
	}
	return totals
}

// FinalTotals returns what the sandbox adds to a report in the end, unless a stop is yet reported.
// They do not depend on the clock, so they can be summed ahead of time.
func (s Sandbox) FinalTotals() Totals {
	return s.TotalsAt(s.FinalAt())
}

// IsRunSample reports whether the run time tells how long sandboxes of its size run.
func (s Sandbox) IsRunSample() bool {
	return !s.StoppedAt.IsZero() && !s.StoppedAt.Before(s.StartedAt) && !s.Unsized && s.Size.Valid()
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
