package routing

import (
	"time"

	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// Reason is why a job runs where it does: one of these, or the policy that chose.
type Reason string

// The reasons for which a job keeps its default, in the order that they are tested.
const (
	ReasonFork                 Reason = "fork"
	ReasonDisabled             Reason = "disabled"
	ReasonPaused               Reason = "paused"
	ReasonRescued              Reason = "rescued"
	ReasonPinned               Reason = "pinned"
	ReasonUnknownDefault       Reason = "unknown_default"
	ReasonDefaultExceedsLimits Reason = "default_exceeds_limits"
	ReasonNoCandidate          Reason = "no_candidate"
)

// The reasons for which a job keeps its default although the policy would have moved it.
const (
	ReasonClosedToSecrets Reason = "closed_to_secrets"
	ReasonProviderStalled Reason = "provider_stalled"
	ReasonKeepsFailing    Reason = "keeps_failing"
	ReasonProviderAtLimit Reason = "provider_at_limit"
	ReasonObserveOnly     Reason = "observe_only"
	ReasonOutsideRollout  Reason = "outside_rollout"
)

// reasonByVerdict gives the reason for each verdict that skips a provider. TooSlow has none, since it is the policy's own.
var reasonByVerdict = map[Verdict]Reason{
	ClosedToSecrets: ReasonClosedToSecrets,
	Stalled:         ReasonProviderStalled,
	KeepsFailing:    ReasonKeepsFailing,
	AtMaxConcurrent: ReasonProviderAtLimit,
	AtMaxPerHour:    ReasonProviderAtLimit,
	AtDailyCap:      ReasonProviderAtLimit,
	AtMonthlyCap:    ReasonProviderAtLimit,
}

// Decision is the answer to a request. It is stored as this JSON.
type Decision struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	Origin
	Needs       Needs           `json:"needs"`
	Public      bool            `json:"public"`
	Settings    settings.Merged `json:"settings"`
	SetInGit    bool            `json:"set_in_git"`
	Fingerprint string          `json:"fingerprint"`
	Default     Placement       `json:"default"` // the placement of the request's own default, which has no name
	Jobs        []Placement     `json:"jobs"`

	// AssumedPrivate means that neither the request nor any report had said whether the repository is public.
	AssumedPrivate bool `json:"assumed_private,omitempty"`
	// Assignments is copied from the settings, so that the decision alone says which jobs its keys stand for.
	Assignments jobname.Assignments `json:"assignments,omitempty"`
}

// Placement is where one job runs, and why.
type Placement struct {
	Name        string      `json:"name"` // the job's key
	DisplayName string      `json:"display_name,omitempty"`
	Default     string      `json:"default"`
	DefaultSpec *RunnerSpec `json:"default_spec,omitempty"` // set if the default is a list or a group, which is always kept
	Runner      string      `json:"runner"`
	Provider    string      `json:"provider"`
	Reason      Reason      `json:"reason"`
	Moved       bool        `json:"moved"`
	Trial       bool        `json:"trial,omitempty"`    // the provider has been too slow for the job, and is being tried again
	TooSlow     bool        `json:"too_slow,omitempty"` // it stays on its default, and some provider is ruled out as too slow
	// Restricted means that the workflow file says what the job needs, or limits where it may go.
	Restricted  bool           `json:"restricted,omitempty"`
	Count       int64          `json:"count"` // more than 1 for a matrix
	Cost        *pricing.Money `json:"cost"`  // of each, on average; nil if unpriced
	DefaultCost *pricing.Money `json:"default_cost"`
	Observed    *ObservedMove  `json:"observed,omitempty"` // set if only the rollout kept it from moving
	Candidates  []Candidate    `json:"-"`                  // the chosen one, the default, then the cheapest first
}

func (p *Placement) key() jobname.Key {
	return jobname.Key{Name: p.Name, DisplayName: p.DisplayName}
}

// JobPlacements returns the placements that count as jobs: the named ones, or the default's if the request named none.
func (d Decision) JobPlacements() []Placement {
	if len(d.Jobs) == 0 {
		return []Placement{d.Default}
	}
	return d.Jobs
}

// AllPlacements returns every placement, the default's last.
func (d *Decision) AllPlacements() []*Placement {
	placements := make([]*Placement, 0, len(d.Jobs)+1)
	for i := range d.Jobs {
		placements = append(placements, &d.Jobs[i])
	}
	return append(placements, &d.Default)
}

// RunKey returns the key of the run.
func (o Origin) RunKey() RunKey {
	return RunKey{Repository: o.Repository, ID: o.RunID}
}
