package rollout

import (
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// Saving is what a conversion would have saved over a period.
type Saving struct {
	// Workflow has only the moves of the jobs that the conversion routes.
	opportunities.Workflow
	Period domain.Period
	// LeftOut is what the workflow's other jobs could have saved. They keep their runners, or are no longer in the file.
	LeftOut pricing.Money
	// RoutingUnpriced means that the routing job's runner has no price, so that its cost is missing.
	RoutingUnpriced bool
	ProviderNames   map[string]string
}

// savingOf narrows the report of one workflow to a conversion.
func savingOf(report opportunities.Report, conversion Conversion) Saving {
	saving := Saving{Period: report.Period, ProviderNames: report.ProviderNames}
	if len(report.Workflows) == 0 {
		return saving
	}

	saving.Workflow = report.Workflows[0]
	saving.Moves = nil
	routes := conversion.routes()
	for _, move := range report.Workflows[0].Moves {
		if routes(move) {
			saving.Moves = append(saving.Moves, move)
		} else {
			saving.LeftOut += move.Saving
		}
	}
	saving.Saving -= saving.LeftOut
	return saving
}

// withRoutingOn returns the saving with the routing job on the runner that is chosen for it.
func (s Saving) withRoutingOn(label string, resolved settings.Resolved) Saving {
	if s.Routed {
		return s // its routing jobs are paid for already
	}
	runner, _ := resolved.Catalog.Find(label)
	s.RoutingUnpriced = !runner.Priced()
	s.Saving += s.RoutingCost
	s.RoutingCost = pricing.Money(s.Runs) * runner.Cost(time.Second, resolved.Config.Public)
	s.Saving -= s.RoutingCost
	return s
}

// routes returns a test of whether a move is certainly that of a routed job.
func (c Conversion) routes() func(opportunities.Move) bool {
	matcher := jobname.NewMatcher(domain.Map(c.Jobs, func(j Job) jobname.Key { return jobname.Key{Name: j.Key, DisplayName: j.DisplayName} }), nil)
	return func(move opportunities.Move) bool {
		keys := matcher.Match(move.Job).Keys
		// A job of a called workflow may share its name with one of this file.
		keys = append(keys, matcher.Match(jobname.Parse(move.Job).Caller()).Keys...)

		return len(keys) > 0 && !slices.ContainsFunc(keys, func(i int) bool {
			job := c.Jobs[i]
			hasLabel := job.Labels == nil || slices.ContainsFunc(job.Labels, func(label string) bool { return strings.EqualFold(label, move.From) })
			return job.Reason != "" || !hasLabel
		})
	}
}
