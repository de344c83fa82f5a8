package routing

import (
	"slices"

	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// Alternatives returns the runners that a job could be moved to from its default if every provider were connected, in the order
// in which routing breaks a tie. The job is taken to state no needs of its own, and to use secrets.
func Alternatives(resolved settings.Resolved, statuses []settings.RunnerStatus, defaultRunner runners.Runner) []settings.RunnerStatus {
	if !isReplaceable(defaultRunner) || !resolved.Effective.Admits(defaultRunner.Machine) {
		return nil
	}

	public := resolved.Config.Public
	required := newRequirements(Needs{}, defaultRunner, resolved.Catalog.CurrentImages, public)
	var found []settings.RunnerStatus
	for _, r := range statuses {
		r.Runner = resolved.Catalog.Target(r.Runner)
		isOpen := r.State == settings.Allowed && (r.Listed() || !r.OptIn) && !resolved.Config.Providers[r.Provider].NoSecrets
		if isOpen && isReplaceable(r.Runner) && !r.Retired && r.Key() != defaultRunner.Key() && required.check(r.Runner, false) == "" {
			found = append(found, r)
		}
	}

	asCandidate := func(r settings.RunnerStatus) *Candidate {
		vcpus, _ := r.Size(public)
		return &Candidate{Runner: r.Label, VCPUs: vcpus, sameImage: r.Image == defaultRunner.Image}
	}
	slices.SortFunc(found, func(a, b settings.RunnerStatus) int { return breakTie(asCandidate(a), asCandidate(b)) })
	return found
}

// isReplaceable reports whether enough is known of a runner to swap it with another.
func isReplaceable(r runners.Runner) bool {
	return r.Priced() && !r.HasOptions && r.Sendable()
}
