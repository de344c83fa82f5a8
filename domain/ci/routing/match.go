package routing

import (
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
)

// matchTarget is a placement that reported jobs can be matched to.
type matchTarget struct {
	*Placement
	decision      *Decision
	name          string // normalized
	routeJob      string // normalized
	runner        string // the key of the runner that it was given
	matchedByName bool   // a job has been matched to it by name
	labelMatchKey string // the key of the first job that was matched to it by label
}

// match links a reported job to one of its run's decisions. The zero value is a job that has no such link.
type match struct {
	target       *matchTarget
	byName       bool
	routingJobOf *Decision // set if the job is the one that made the routing request
}

// matchJobs matches each job to the latest decision made at or before its attempt, by name or else by label.
func matchJobs(jobs []Job, decisions []Decision, catalog *runners.Catalog) []match {
	var targets []*matchTarget
	for i := range slices.Backward(decisions) {
		for _, placement := range decisions[i].AllPlacements() {
			targets = append(targets, &matchTarget{
				Placement: placement,
				decision:  &decisions[i],
				name:      domain.Normalize(placement.Name),
				routeJob:  domain.Normalize(decisions[i].RouteJob),
				runner:    catalog.KeyOf(placement.Runner),
			})
		}
	}
	slices.SortStableFunc(targets, func(a, b *matchTarget) int { return b.decision.RunAttempt - a.decision.RunAttempt })

	matches := make([]match, len(jobs))
	for i, job := range jobs {
		if !job.Duplicate {
			matches[i] = matchByName(job, eligibleTargets(job, targets))
		}
	}
	for i, job := range jobs {
		if !job.Duplicate && matches[i] == (match{}) {
			matches[i].target = matchByLabel(job, eligibleTargets(job, targets))
		}
	}
	return matches
}

// eligibleTargets returns the targets, latest first, that were decided at or before the job's attempt.
func eligibleTargets(job Job, targets []*matchTarget) []*matchTarget {
	i := slices.IndexFunc(targets, func(target *matchTarget) bool { return target.decision.RunAttempt <= job.Report.Attempt })
	if i >= 0 {
		return targets[i:]
	}
	return nil
}

func matchByName(job Job, targets []*matchTarget) match {
	for _, name := range nameVariants(job.Report.Name) {
		var found *matchTarget
		for _, target := range targets {
			switch {
			case name == "":
			case name == target.routeJob && found == nil:
				return match{routingJobOf: target.decision}
			case name != target.name:
			// Two routing jobs of one attempt may each have placed a job of this name. The label tells which is meant.
			case found == nil,
				found.runner != job.Runner && target.runner == job.Runner && target.decision.RunAttempt == found.decision.RunAttempt:
				found = target
			}
		}
		if found != nil {
			found.matchedByName = true
			return match{target: found, byName: true}
		}
	}
	return match{}
}

// matchByLabel matches a job that is displayed under another name than its key, or that used the default's placement.
func matchByLabel(job Job, targets []*matchTarget) *matchTarget {
	likelihood := func(target *matchTarget) int {
		switch {
		case target.labelMatchKey == job.Key:
			return 4
		case target.matchedByName || target.labelMatchKey != "":
			return 0
		case target.name != "" && strings.Contains(job.Key, target.name):
			return 3
		case target.name != "" || len(target.decision.Jobs) == 0:
			return 2
		default:
			return 1
		}
	}

	var best *matchTarget
	for _, target := range targets {
		if target.runner != job.Runner {
			continue
		}
		if best == nil || target.decision.RunAttempt == best.decision.RunAttempt && likelihood(target) > likelihood(best) {
			best = target
		}
	}
	if best != nil && best.labelMatchKey == "" {
		best.labelMatchKey = job.Key
	}
	return best
}

// jobKey returns the name that identifies a job from one run to the next, which is its least exact variant.
func jobKey(name string) string {
	return nameVariants(name)[2]
}

// nameVariants returns the names by which a workflow may know a reported job, from the most exact to the least.
// For "Deploy / Test (22)" they are "deploy / test (22)", "deploy / test" and "test".
func nameVariants(name string) [3]string {
	name = domain.Normalize(name)
	var bare strings.Builder
	depth := 0
	for i, char := range name {
		switch {
		case char == '(' && i > 0 && (depth > 0 || name[i-1] == ' '):
			depth++
		case char == ')' && depth > 0:
			depth--
		case depth == 0:
			bare.WriteRune(char)
		}
	}
	whole := strings.Join(strings.Fields(bare.String()), " ")
	parts := strings.Split(whole, " / ")
	return [3]string{name, whole, parts[len(parts)-1]}
}
