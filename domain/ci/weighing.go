package ci

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// weighing is the choice of a runner for one job.
type weighing struct {
	*Placer
	usual      Runner // the job's default
	experience Experience
	usage      map[string]Usage
}

func (w weighing) settle(placement *Placement, kept Candidate, draw func(int) int) {
	candidates := w.weigh(kept)
	var contenders []*Candidate
	for i := range candidates {
		if candidates[i].Verdict == "" {
			contenders = append(contenders, &candidates[i])
		}
	}
	placement.Reason = ReasonNoCandidate
	if policy := w.setup.Effective.Policy; len(contenders) > 0 {
		chosen := policy.choose(contenders, &kept, draw)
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

// section is the part of a list that the candidate goes in.
func (c *Candidate) section() int {
	switch {
	case c.Verdict == Chosen:
		return 0
	case c.IsDefault:
		return 1
	case c.misfit:
		return 4
	case c.Cost == nil:
		return 3
	default:
		return 2
	}
}

// weigh returns the default and every listed runner. Those with no verdict yet are in the running.
func (w weighing) weigh(kept Candidate) []Candidate {
	need := newFit(w.request.Needs, w.usual, w.setup.Catalog.currentImages, w.public)
	usualKey := w.usual.Key()
	usualState := w.setup.stateOf(w.usual.Machine)
	failing := w.experience.failing(usualKey, w.setup.now)
	candidates := make([]Candidate, 0, len(w.roster)/4)
	for i := range w.roster {
		r := &w.roster[i]
		if w.keys[i] == usualKey {
			usualState = r.State
			continue
		}
		misfit := need.check(r.Runner, false)
		if misfit != "" && !w.request.explainMisfits {
			continue
		}
		c := w.estimate(r.Runner, w.keys[i])
		c.misfit, c.Verdict = misfit != "", cmp.Or(misfit, r.State.verdict(), w.skip(r.Runner, c, failing))
		candidates = append(candidates, c)
	}
	kept.Verdict = cmp.Or(need.check(w.usual, true), usualState.verdict())
	return append(candidates, kept)
}

func (s State) verdict() Verdict {
	if s == Allowed {
		return ""
	}
	return Verdict(s)
}

// skip returns why the job cannot be moved to an allowed runner just now, or nothing.
func (w weighing) skip(r Runner, c Candidate, failing map[string]time.Time) Verdict {
	settings := w.setup.Config.Providers[r.Provider]
	switch {
	case r.Retired:
		return Retired
	case r.HasOptions:
		return HasOptions
	case !r.Priced():
		return Unpriced
	case settings.NoSecrets && !w.request.NoSecrets:
		return ClosedToSecrets
	case !w.evidence.Stalls[r.Provider].IsZero():
		return Stalled
	case !failing[r.Provider].IsZero():
		return KeepsFailing
	default:
		return settings.exceededBy(w.usage[r.Provider].plus(w.experience.size(), c.cost))
	}
}

func (w weighing) estimate(r Runner, key string) Candidate {
	run := w.experience.runTime(key)
	wait, measured := w.evidence.Waits[key]
	if !measured {
		wait = w.evidence.Waits[w.usual.Key()]
	}
	c := Candidate{
		Runner: r.Label, Provider: r.Provider, RunSeconds: run.Seconds(), WaitSeconds: wait.Seconds(),
		cost: r.cost(run, w.public), listCost: r.cost(run, false), time: run + wait, sameImage: r.Image == w.usual.Image,
	}
	c.VCPUs, _ = r.size(w.public)
	if r.Priced() {
		c.Cost = new(c.cost)
	}
	return c
}
