package routing

import (
	"slices"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// Baseline is a default that a moved job's saving is measured against, at its price when the job was recorded.
// It is stored as this JSON.
type Baseline struct {
	Runner      string         `json:"runner"`
	Hourly      pricing.Hourly `json:"hourly"`
	IncrementMS int64          `json:"step_ms"` // 0 if the default is free or has no price
}

func newBaseline(runnerKey string, public bool, catalog *runners.Catalog) Baseline {
	runner, _ := catalog.Find(runnerKey)
	terms := runner.Terms(public)
	return Baseline{Runner: runnerKey, Hourly: terms.Hourly, IncrementMS: terms.Increment.Milliseconds()}
}

// Cost returns what a run would have cost on the default.
func (b Baseline) Cost(run time.Duration) pricing.Money {
	if b.IncrementMS == 0 {
		return 0
	}
	increment := time.Duration(b.IncrementMS) * time.Millisecond
	return pricing.Terms{Hourly: b.Hourly, Increment: increment, Minimum: increment}.Cost(run)
}

// price sets the totals of a job that ran, except for a moved job's saving. Prices that it was stored with are kept.
func (j *Job) price(b basis, stored Job, catalog *runners.Catalog) {
	j.Totals = Totals{Jobs: 1, RunMS: j.Report.runTime().Milliseconds()}
	if stored.isBilled() && stored.Runner == j.Runner && stored.Workflow.isFree() == j.Workflow.isFree() {
		j.Increment = stored.Increment
		j.setCost(stored.Cost, stored.Unpriced == 0)
	} else {
		j.setListCost(catalog)
	}
	if !b.moved {
		return
	}

	// One of several possible keys may have had this runner as its default, and then the job may not have been moved at all.
	if !slices.Contains(b.defaults, j.Runner) {
		j.Routed = 1
	}
	if j.Circumstance == CutShortByRescue {
		return
	}
	for _, runner := range b.defaults {
		if i := slices.IndexFunc(stored.Baselines, func(old Baseline) bool { return old.Runner == runner }); i >= 0 {
			j.Baselines = append(j.Baselines, stored.Baselines[i])
		} else {
			j.Baselines = append(j.Baselines, newBaseline(runner, j.Report.Public, catalog))
		}
	}
}

func (j *Job) setListCost(catalog *runners.Catalog) {
	runner, _ := catalog.Find(j.Report.Label)
	j.Increment = runner.Increment
	// GitHub's own workflows get for nothing the same runners that public repositories do.
	cost := runner.Terms(j.Report.Public || j.Workflow.isFree()).Cost(j.Report.runTime())
	j.setCost(cost, runner.Priced())
}

func (j *Job) setCost(cost pricing.Money, priced bool) {
	j.Cost = cost
	j.Unpriced = 1
	if priced {
		j.Unpriced = 0
	}
	if j.IsRouting {
		j.Overhead = cost
	}
	// Without routing, neither would have been paid for.
	if j.IsRouting || j.Circumstance == CutShortByRescue {
		j.Saved = -cost
	}
}
