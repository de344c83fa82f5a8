package routing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// candidateEvaluator chooses the runner for one job.
type candidateEvaluator struct {
	*Placer
	defaultRunner runners.Runner
	stats         JobStats
	usage         map[string]Usage
}

// choose fills in the placement with the chosen runner and every candidate's verdict.
func (e candidateEvaluator) choose(placement *Placement, defaultCandidate Candidate, draw func(int) int) {
	candidates := e.candidates(defaultCandidate)
	var eligible []*Candidate
	for i := range candidates {
		if candidates[i].Verdict == "" {
			eligible = append(eligible, &candidates[i])
		}
	}

	placement.Reason = ReasonNoCandidate
	if len(eligible) > 0 {
		policy := e.resolved.Effective.Policy
		chosen := ranker{policy: policy}.choose(eligible, &defaultCandidate, draw)
		placement.Runner = chosen.Runner
		placement.Provider = chosen.Provider
		placement.Cost = chosen.Cost
		placement.Reason = Reason(policy)
		placement.Moved = !chosen.IsDefault
	}

	slices.SortFunc(candidates, listingOrder)
	placement.Candidates = candidates
}

func listingOrder(a, b Candidate) int {
	return cmp.Or(cmp.Compare(a.section(), b.section()), cmp.Compare(a.cost, b.cost), strings.Compare(a.Runner, b.Runner))
}

// section returns which part of the displayed list the candidate goes in.
func (c *Candidate) section() int {
	switch {
	case c.Verdict == Chosen:
		return 0
	case c.IsDefault:
		return 1
	case c.unfit:
		return 4
	case c.Cost == nil:
		return 3
	default:
		return 2
	}
}

// candidates returns the default and every listed runner. Those that have no verdict yet are eligible.
func (e candidateEvaluator) candidates(defaultCandidate Candidate) []Candidate {
	required := newRequirements(e.request.Needs, e.defaultRunner, e.resolved.Catalog.CurrentImages, e.public)
	defaultKey := e.defaultRunner.Key()
	defaultState := e.resolved.StateOf(e.defaultRunner.Machine)
	failing := e.stats.failing(defaultKey, e.resolved.Now)

	candidates := make([]Candidate, 0, len(e.statuses)/4)
	for i := range e.statuses {
		r := &e.statuses[i]
		if e.keys[i] == defaultKey {
			defaultState = r.State
			continue
		}
		unfit := required.check(r.Runner, false)
		if unfit != "" && !e.request.listUnfit {
			continue
		}
		c := e.estimate(r.Runner, e.keys[i])
		c.unfit = unfit != ""
		c.Verdict = cmp.Or(unfit, stateVerdict(r.State), e.skipReason(r.Runner, c, failing))
		candidates = append(candidates, c)
	}
	defaultCandidate.Verdict = cmp.Or(required.check(e.defaultRunner, true), stateVerdict(defaultState))
	return append(candidates, defaultCandidate)
}

// stateVerdict returns the verdict for a runner that the settings rule out, or "" for one that they allow.
func stateVerdict(s settings.State) Verdict {
	if s == settings.Allowed {
		return ""
	}
	return Verdict(s)
}

// skipReason returns why the job cannot be moved to an allowed runner right now, or "" if it can.
func (e candidateEvaluator) skipReason(r runners.Runner, c Candidate, failing map[string]time.Time) Verdict {
	provider := e.resolved.Config.Providers[r.Provider]
	switch {
	case r.Retired:
		return Retired
	case r.HasOptions:
		return HasOptions
	case !r.Priced():
		return Unpriced
	case provider.NoSecrets && !e.request.NoSecrets:
		return ClosedToSecrets
	case !e.observed.Stalls[r.Provider].IsZero():
		return Stalled
	case !failing[r.Provider].IsZero():
		return KeepsFailing
	default:
		return exceededLimit(provider.Limits, e.usage[r.Provider].plus(e.stats.jobCount(), c.cost))
	}
}

func (e candidateEvaluator) estimate(r runners.Runner, key string) Candidate {
	run := e.stats.runTime(key)
	wait, measured := e.observed.Waits[key]
	if !measured {
		wait = e.observed.Waits[e.defaultRunner.Key()]
	}
	c := Candidate{
		Runner:      r.Label,
		Provider:    r.Provider,
		RunSeconds:  run.Seconds(),
		WaitSeconds: wait.Seconds(),
		cost:        r.Cost(run, e.public),
		listCost:    r.Cost(run, false),
		time:        run + wait,
		sameImage:   r.Image == e.defaultRunner.Image,
	}
	c.VCPUs, _ = r.Size(e.public)
	if r.Priced() {
		c.Cost = new(c.cost)
	}
	return c
}
