package sandbox

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Cap is how long after its last sign of life a run is still costed, when its end is in doubt.
const Cap = 24 * time.Hour

// State is where a run is in its life.
type State string

// The states of a run.
const (
	Running State = "running"
	Paused  State = "paused"
	Stopped State = "stopped"
	Expired State = "expired"
	// Voided runs are left out of every report that does not ask for them.
	Voided State = "voided"
)

// States lists every state.
var States = []State{Running, Paused, Stopped, Expired, Voided}

// Key names a sandbox within an organization.
type Key struct {
	Provider string
	ID       string
}

// Sandbox is everything that is stored about one: its events, and the runs that follow from them, oldest first.
type Sandbox struct {
	Events []Event
	Runs   []Run
}

// Run is a stretch of a sandbox's life in which its provider bills for compute. A zero time is one that does not apply.
type Run struct {
	Key
	Number      int // 1 for the sandbox's first
	RequestedAt time.Time
	StartedAt   time.Time
	StoppedAt   time.Time

	// ExpiresAt and CapAt are set only while the end is in doubt: there is no stop, or it came after the expiry.
	// Release 0.1 capped every run, so a long one that it stored has a CapAt alone.
	ExpiresAt time.Time
	CapAt     time.Time

	Paused       bool // the stop is a pause
	EndedByAdmin bool
	Voided       bool
	// Finalized means that the run has no stop and FinalAt has passed, so time no longer changes its figures.
	Finalized bool

	Machine
	ActiveCPU *time.Duration // summed over all vCPUs
	Tags      Tags
	Terms     *pricing.Terms // nil if unpriced
	// Reserved is what the run was expected to cost when the budgets admitted it.
	Reserved pricing.Money

	RoutedFrom    string
	SizeAsRouted  bool
	BaselineTerms *pricing.Terms // nil unless the run counts toward savings
}

// RunChange is a run before and after a transaction. Before is nil for a new run, and After for one that is gone.
type RunChange struct {
	Before, After *Run
}

// price applies the tariff of the run's own provider.
func (r *Run) price(tariff pricing.Tariff) {
	r.Machine, r.Terms = r.pricedAt(tariff)
}

// priceBaseline applies the tariff of the provider that the run was routed from.
func (r *Run) priceBaseline(tariff pricing.Tariff) {
	if r.SizeAsRouted {
		r.BaselineTerms = tariff.Terms(r.Size.Shape, r.GPU)
	}
}

// dropExcessivePrices takes away terms under which the run would cost more than pricing.MaxCost. It is done where a run is
// written, and not where it is costed, so that a run which an earlier release stored still matches its part in the rollups.
func (r *Run) dropExcessivePrices() {
	cost, baseline := r.hasExcessivePrices()
	if cost {
		r.Terms = nil
	}
	if baseline {
		r.BaselineTerms = nil
	}
}

func (r Run) hasExcessivePrices() (cost, baseline bool) {
	final := r.EstimateAt(r.FinalAt())
	return domain.OrZero(final.Cost) > pricing.MaxCost, domain.OrZero(final.BaselineCost) > pricing.MaxCost
}

// Estimate is a run's state, length and cost at some time.
type Estimate struct {
	State  State
	Length time.Duration
	Capped bool
	// Cost is nil if the run is unpriced, and BaselineCost unless it counts toward savings.
	Cost         *pricing.Money
	BaselineCost *pricing.Money
}

// EstimateAt returns the run's figures as of now.
func (r Run) EstimateAt(now time.Time) Estimate {
	state, end := r.stateAt(now)
	estimate := Estimate{State: state, Length: max(end.Sub(r.StartedAt), 0).Truncate(time.Millisecond)}
	if r.Voided {
		estimate.State = Voided
	}
	if !r.CapAt.IsZero() && end.After(r.CapAt) {
		estimate.Capped = true
		estimate.Length = r.CapAt.Sub(r.StartedAt)
	}

	estimate.Cost = r.cost(r.Terms, estimate.Length)
	if estimate.Cost != nil {
		estimate.BaselineCost = r.cost(r.BaselineTerms, estimate.Length)
	}
	return estimate
}

// stateAt also returns when the run ended, before any cap, or now if it has not.
func (r Run) stateAt(now time.Time) (State, time.Time) {
	switch {
	case r.Paused:
		return Paused, r.StoppedAt
	case !r.StoppedAt.IsZero():
		return Stopped, r.StoppedAt
	case !r.ExpiresAt.IsZero() && !now.Before(r.ExpiresAt):
		return Expired, r.ExpiresAt
	default:
		return Running, now
	}
}

func (r Run) cost(terms *pricing.Terms, length time.Duration) *pricing.Money {
	switch {
	case terms == nil:
		return nil
	case r.ActiveCPU != nil:
		return new(terms.CostWithCPU(length, *r.ActiveCPU))
	default:
		return new(terms.Cost(length))
	}
}

// assumesFullCPU reports whether the run's cost under terms is only a ceiling.
func (r Run) assumesFullCPU(terms *pricing.Terms) bool {
	return terms != nil && terms.AssumesFullCPU && r.ActiveCPU == nil
}

// FinalAt returns when the figures of a run with no stop last change.
func (r Run) FinalAt() time.Time {
	if !r.ExpiresAt.IsZero() {
		return r.ExpiresAt
	}
	return r.CapAt.Add(time.Millisecond)
}

// IsFinal reports whether only a new event or a repricing can change the run's figures.
func (r Run) IsFinal() bool {
	return r.Finalized || !r.StoppedAt.IsZero()
}

// hasOldCap reports whether the run is capped although its end is known, as release 0.1 left it.
func (r Run) hasOldCap() bool {
	return !r.StoppedAt.IsZero() && r.ExpiresAt.IsZero() && !r.CapAt.IsZero()
}

// IsRunSample reports whether the run's length tells how long sandboxes of its size run.
func (r Run) IsRunSample() bool {
	return !r.StoppedAt.Before(r.StartedAt) && !r.EndedByAdmin && !r.Voided && !r.Unsized && r.Size.Valid()
}

// CanBeEnded reports whether the run's end is in doubt, so that EndRun can settle it.
func (r Run) CanBeEnded() bool {
	return !r.CapAt.IsZero()
}

// CostIsCeiling reports whether the run's cost assumes a CPU that was busy throughout.
func (r Run) CostIsCeiling() bool {
	return r.assumesFullCPU(r.Terms)
}

// BaselineIsCeiling is CostIsCeiling for the provider that the run was routed from.
func (r Run) BaselineIsCeiling() bool {
	return r.assumesFullCPU(r.BaselineTerms)
}
