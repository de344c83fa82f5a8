package routing

import (
	"maps"
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/runners"
)

// target is a placement that reported jobs can be matched to.
type target struct {
	*Placement
	decision      *Decision
	position      int    // among its decision's placements
	runner        string // the key of the runner that it was given
	defaultRunner string // the key of its default
}

// attemptTargets is the placements that the jobs of one attempt can follow. A re-run may repeat only some of the routing
// jobs, so those are each key's placements from the latest attempt that decided it.
type attemptTargets struct {
	number   int // the latest attempt that made any of them
	named    []*target
	names    *jobname.Matcher // over named
	byRunner map[string][]*target
	// namelessDefaults holds the defaults of the requests that named no job, and keyDefaults those of the keys that were given
	// no display name.
	namelessDefaults, keyDefaults map[string]bool
	// unlisted holds the runners that requests with named jobs gave to any other job.
	unlisted map[string]*target
}

// newTargets returns a target for each placement of each decision, the decision's own default last.
func newTargets(decisions []Decision, catalog *runners.Catalog) (targets []*target) {
	// Most placements have one of a few labels, and an unknown label is slow to look up.
	keys := map[string]string{}
	keyOf := func(label string) string {
		if _, found := keys[label]; !found {
			keys[label] = catalog.KeyOf(label)
		}
		return keys[label]
	}

	for i := range decisions {
		d := &decisions[i]
		for position, p := range d.AllPlacements() {
			t := &target{Placement: p, decision: d, position: position, runner: keyOf(p.Runner), defaultRunner: keyOf(p.Default)}
			if p.DefaultSpec != nil {
				t.runner = keyOf(catalog.Identify(p.DefaultSpec.reported()))
				t.defaultRunner = t.runner
			}
			targets = append(targets, t)
		}
	}
	return targets
}

// isUnlisted reports whether the target is the default of a request that also named jobs. It counts as no job.
func (t *target) isUnlisted() bool {
	return t.Name == "" && len(t.decision.Jobs) > 0
}

func newAttemptTargets(number int, all []*target) *attemptTargets {
	latest := map[string]int{}
	for _, t := range all {
		if key := domain.Normalize(t.Name); t.decision.RunAttempt <= number && !t.isUnlisted() {
			latest[key] = max(latest[key], t.decision.RunAttempt)
		}
	}

	a := &attemptTargets{
		number:           number,
		byRunner:         map[string][]*target{},
		namelessDefaults: map[string]bool{},
		keyDefaults:      map[string]bool{},
		unlisted:         map[string]*target{},
	}
	var keys []jobname.Key
	assignments := jobname.Assignments{}
	for _, t := range all {
		if t.Name == "" && t.decision.RunAttempt <= number {
			maps.Copy(assignments, t.decision.Assignments)
		}
		switch {
		case t.isUnlisted() && t.decision.RunAttempt <= number:
			a.unlisted[t.runner] = t
			continue
		case t.isUnlisted() || t.decision.RunAttempt != latest[domain.Normalize(t.Name)]:
			continue
		case t.Name == "":
			a.namelessDefaults[t.defaultRunner] = true
		default:
			a.named = append(a.named, t)
			keys = append(keys, t.key())
			if t.DisplayName == "" {
				a.keyDefaults[t.defaultRunner] = true
			}
		}
		a.byRunner[t.runner] = append(a.byRunner[t.runner], t)
	}
	a.names = jobname.NewMatcher(keys, assignments)
	return a
}

// prefer returns the targets that pass a test, or all of them if none does.
func prefer(targets []*target, test func(*target) bool) (preferred []*target, found bool) {
	if !slices.ContainsFunc(targets, test) {
		return targets, false
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool { return !test(t) }), true
}
