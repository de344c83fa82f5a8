package routing

import (
	"cmp"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// candidateEvaluator chooses the runner for one job.
type candidateEvaluator struct {
	*Placer
	job           JobRequest
	defaultRunner runners.Runner
	stats         JobStats
	used          Allowances
}

// choose fills in the placement with the chosen runner and every candidate's verdict.
func (e candidateEvaluator) choose(placement *Placement, defaultCandidate Candidate, draw func(int) int) {
	candidates := e.candidates(defaultCandidate)
	policy := e.resolved.Effective.Policy
	keptBecause := reasonForSkipping(candidates, policy, defaultCandidate)

	placement.Reason = ReasonNoCandidate
	if eligible := withVerdict(candidates, func(v Verdict) bool { return v == "" }); len(eligible) > 0 {
		chosen := ranker{policy: policy}.choose(eligible, &defaultCandidate, draw)
		placement.Runner = chosen.Runner
		placement.Provider = chosen.Provider
		placement.Cost = chosen.Cost
		placement.Reason = Reason(policy)
		placement.Moved = !chosen.IsDefault
		placement.Trial = chosen.isTrial
	}
	if !placement.Moved {
		placement.Reason = cmp.Or(keptBecause, placement.Reason)
		placement.TooSlow = slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Verdict == TooSlow })
	}

	slices.SortFunc(candidates, listingOrder)
	placement.Candidates = candidates
}

func withVerdict(candidates []Candidate, test func(Verdict) bool) (found []*Candidate) {
	for i := range candidates {
		if test(candidates[i].Verdict) {
			found = append(found, &candidates[i])
		}
	}
	return found
}

// reasonForSkipping returns why the runner that the policy would have chosen was skipped, or "" if it was not.
func reasonForSkipping(candidates []Candidate, policy settings.Policy, defaultCandidate Candidate) Reason {
	wasSkipped := func(c Candidate) bool { return reasonByVerdict[c.Verdict] != "" }
	if !slices.ContainsFunc(candidates, wasSkipped) {
		return ""
	}

	// Ranking overwrites verdicts, so it works on a copy.
	unhindered := withVerdict(slices.Clone(candidates), func(v Verdict) bool { return v == "" || reasonByVerdict[v] != "" })
	best := ranker{policy: policy}.choose(unhindered, &defaultCandidate, func(int) int { return 0 })
	i := slices.IndexFunc(candidates, func(c Candidate) bool { return c.Runner == best.Runner })
	return reasonByVerdict[candidates[i].Verdict]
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
	required := newRequirements(e.job.Needs.over(e.request.Needs), e.defaultRunner, e.resolved.Catalog.CurrentImages, e.public)
	defaultKey := e.defaultRunner.Key()
	defaultState := e.resolved.StateOf(e.defaultRunner.Machine)
	record := e.trackRecord()

	candidates := make([]Candidate, 0, len(e.statuses)/4)
	for i := range e.statuses {
		r := &e.statuses[i]
		if e.keys[i] == defaultKey {
			defaultState = r.State
			continue
		}
		unfit := required.check(r.Runner, false)
		if unfit != "" && !e.request.listUnfit || !r.Sendable() {
			continue
		}

		measuredOn := r.Runner
		if record.dueForTrial[r.Provider] {
			measuredOn = e.defaultRunner
		}
		c := e.estimate(r.Runner, measuredOn)
		c.unfit = unfit != ""
		c.isTrial = record.dueForTrial[r.Provider]
		c.Verdict = cmp.Or(unfit, e.stateVerdict(r.State, r.Provider), e.skipReason(r.Runner, c, record))
		candidates = append(candidates, c)
	}
	defaultCandidate.Verdict = cmp.Or(required.check(e.defaultRunner, true), e.stateVerdict(defaultState, e.defaultRunner.Provider))
	return append(candidates, defaultCandidate)
}

// trackRecord is what the job's past runs hold against each provider.
type trackRecord struct {
	failing     failingProviders
	tooSlow     map[string]bool
	dueForTrial map[string]bool
}

func (e candidateEvaluator) trackRecord() trackRecord {
	now := e.resolved.Now
	defaultKey := e.defaultRunner.Key()
	record := trackRecord{failing: e.stats.failing(defaultKey, now), tooSlow: map[string]bool{}, dueForTrial: map[string]bool{}}
	if e.resolved.Effective.Policy != settings.Balanced {
		return record
	}

	for provider, lastRun := range e.stats.slowProviders(defaultKey) {
		lastTried := domain.Later(lastRun, e.used.Trials[Trial{Key: e.job.Name, Provider: provider}])
		if now.Sub(lastTried) >= trialInterval && !e.resolved.Effective.Release {
			record.dueForTrial[provider] = true
		} else {
			record.tooSlow[provider] = true
		}
	}
	return record
}

// stateVerdict returns the verdict for a runner that the settings rule out, or "" for one that they allow.
func (e candidateEvaluator) stateVerdict(s settings.State, provider string) Verdict {
	switch {
	case s != settings.Allowed:
		return Verdict(s)
	case e.job.Providers != nil && !slices.Contains(e.job.Providers, provider):
		return Verdict(settings.ProviderOff)
	default:
		return ""
	}
}

// skipReason returns why the job cannot be moved to an allowed runner right now, or "" if it can.
func (e candidateEvaluator) skipReason(r runners.Runner, c Candidate, record trackRecord) Verdict {
	provider := e.resolved.Config.Providers[r.Provider]
	switch {
	case r.Retired:
		return Retired
	case r.HasOptions:
		return HasOptions
	case !r.Priced():
		return Unpriced
	case provider.NoSecrets && *cmp.Or(e.job.Secrets, new(!e.request.NoSecrets)):
		return ClosedToSecrets
	case !e.observed.Stalls[r.Provider].IsZero():
		return Stalled
	case record.failing.skips(r.Provider):
		return KeepsFailing
	case record.tooSlow[r.Provider]:
		return TooSlow
	default:
		return exceededLimit(provider.Limits, e.used.Usage[r.Provider].plus(Totals{Jobs: e.stats.jobCount(), Cost: c.cost}))
	}
}

// estimate returns a runner as a candidate, with the run times that the job has on measuredOn.
func (e candidateEvaluator) estimate(r, measuredOn runners.Runner) Candidate {
	defaultKey := e.defaultRunner.Key()
	run := e.stats.estimate(r, measuredOn, defaultKey, e.public)
	wait, measured := e.observed.Waits[r.Key()]
	if !measured {
		wait = e.observed.Waits[defaultKey]
	}

	c := Candidate{
		Runner:      r.Label,
		Provider:    r.Provider,
		RunSeconds:  run.longest.Seconds(),
		WaitSeconds: wait.Seconds(),
		cost:        run.cost,
		listCost:    run.listCost,
		time:        run.longest + wait,
		sameImage:   r.Image == e.defaultRunner.Image,
	}
	c.VCPUs, _ = r.Size(e.public)
	if r.Priced() {
		c.Cost = new(c.cost / pricing.Money(e.stats.jobCount()))
	}
	return c
}
