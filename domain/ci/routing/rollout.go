package routing

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// ObservedMove is the move that a job would have made, had its run been in the rollout. It is only shown, and counts as
// nothing. It is stored as this JSON.
type ObservedMove struct {
	Runner   string        `json:"runner"`
	Provider string        `json:"provider"`
	Reason   Reason        `json:"reason"`
	Cost     pricing.Money `json:"estimated_cost_usd"`   // of each job, on average
	Saving   pricing.Money `json:"estimated_saving_usd"` // of all the placement's jobs; negative if it would have paid for speed
}

// inRollout reports whether a run is among a percentage of all runs. Each run has a fixed place from 0 to 99, so all of its
// requests agree, and a larger percentage only adds runs. Nothing could make the requests of a run with no id agree, so it
// takes the last place.
func inRollout(runID string, percent int) bool {
	if runID == "" {
		return percent >= settings.FullRollout
	}
	// GitHub's ids are not spread evenly over their last digits, and a repository's name can change.
	sum := sha256.Sum256([]byte(runID))
	return int(binary.BigEndian.Uint64(sum[:])%settings.FullRollout) < percent
}

// holdReason returns why the rollout holds back the request's run, or "" if it does not.
func (p *Placer) holdReason() Reason {
	switch percent := p.resolved.Effective.RolloutPercent; {
	case inRollout(p.request.RunID, percent):
		return ""
	case percent == 0:
		return ReasonObserveOnly
	default:
		return ReasonOutsideRollout
	}
}

// holdBack returns a moved job to its default, and keeps the move as an observation.
func (p *Placement) holdBack(reason Reason, defaultProvider string) {
	p.Observed = &ObservedMove{Runner: p.Runner, Provider: p.Provider, Reason: p.Reason, Cost: *p.Cost, Saving: p.estimate(p.Count, true).Saved}
	p.Runner = p.Default
	p.Provider = defaultProvider
	p.Reason = reason
	p.Cost = p.DefaultCost
	p.Moved = false
	p.Trial = false
	p.Candidates[0].Verdict = HeldBack
}

// movesAny reports whether the decision sends any job off its default.
func (d *Decision) movesAny() bool {
	return slices.ContainsFunc(d.AllPlacements(), func(p *Placement) bool { return p.Moved })
}
