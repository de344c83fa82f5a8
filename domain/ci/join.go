package ci

import (
	"slices"
	"strings"

	"autopilot/domain"
)

// slot is a placement that reported jobs can join.
type slot struct {
	*Placement
	decision *Decision
	name     string // folded
	routeJob string // folded
	runner   string // the key of the runner that it was given
	byName   bool   // a job has joined it by name
	shownAs  string // the key of the first job that joined it by label
}

// tie is what a reported job has to do with its run's decisions. The zero value is nothing.
type tie struct {
	slot    *slot
	byName  bool
	routing *Decision // set for the job that asked
}

// join ties each job to the latest decision at or before its attempt: by name, or else by label.
func join(jobs []Job, decisions []Decision, catalog *Catalog) []tie {
	var slots []*slot
	for i := range slices.Backward(decisions) {
		for _, answer := range decisions[i].Answers() {
			slots = append(slots, &slot{
				Placement: answer, decision: &decisions[i],
				name: domain.Normalize(answer.Name), routeJob: domain.Normalize(decisions[i].RouteJob), runner: catalog.keyOf(answer.Runner),
			})
		}
	}
	slices.SortStableFunc(slots, func(a, b *slot) int { return b.decision.RunAttempt - a.decision.RunAttempt })

	ties := make([]tie, len(jobs))
	for i, job := range jobs {
		if !job.Repeat {
			ties[i] = joinByName(job, openTo(job, slots))
		}
	}
	for i, job := range jobs {
		if !job.Repeat && ties[i] == (tie{}) {
			ties[i].slot = joinByLabel(job, openTo(job, slots))
		}
	}
	return ties
}

// openTo returns the slots, latest first, that were decided in time for a job.
func openTo(job Job, slots []*slot) []*slot {
	if i := slices.IndexFunc(slots, func(s *slot) bool { return s.decision.RunAttempt <= job.Report.Attempt }); i >= 0 {
		return slots[i:]
	}
	return nil
}

func joinByName(job Job, slots []*slot) tie {
	for _, name := range spellings(job.Report.Name) {
		var found *slot
		for _, s := range slots {
			switch {
			case name == "":
			case name == s.routeJob && found == nil:
				return tie{routing: s.decision}
			case name != s.name:
			// Two routing jobs of one attempt may each have placed a job of this name. The label tells which is meant.
			case found == nil, found.runner != job.Runner && s.runner == job.Runner && s.decision.RunAttempt == found.decision.RunAttempt:
				found = s
			}
		}
		if found != nil {
			found.byName = true
			return tie{slot: found, byName: true}
		}
	}
	return tie{}
}

// joinByLabel is for a job that is shown under another name than its key, or that used the default's answer.
func joinByLabel(job Job, slots []*slot) *slot {
	likelihood := func(s *slot) int {
		switch {
		case s.shownAs == job.Key:
			return 4
		case s.byName || s.shownAs != "":
			return 0
		case s.name != "" && strings.Contains(job.Key, s.name):
			return 3
		case s.name != "" || len(s.decision.Jobs) == 0:
			return 2
		default:
			return 1
		}
	}
	var best *slot
	for _, s := range slots {
		if s.runner == job.Runner && (best == nil || s.decision.RunAttempt == best.decision.RunAttempt && likelihood(s) > likelihood(best)) {
			best = s
		}
	}
	if best != nil && best.shownAs == "" {
		best.shownAs = job.Key
	}
	return best
}
