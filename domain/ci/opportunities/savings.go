package opportunities

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// maxSlowdownPercent ends the search for a break-even point. Only a runner that is free, or nearly so, gets that far.
const maxSlowdownPercent = 12_800

// Workflow is what routing one workflow would have saved.
type Workflow struct {
	reports.Group
	Totals routing.Totals // what really happened
	// Routed means that the workflow has its routing job. Saving is then what more its routed runs could have saved.
	Routed bool
	// RoutingOff means that a setting turns routing off for it.
	RoutingOff bool
	// Runs is how many runs the saving is over.
	Runs int64
	// RoutingCost is that of the routing jobs that would be added.
	RoutingCost pricing.Money
	// Saving is that of the Moves, less the RoutingCost. It can be negative.
	Saving pricing.Money
	Moves  []Move // the largest saving first
}

// Move is one job on a cheaper runner.
type Move struct {
	Job      string
	From, To string // labels
	Provider string
	// Connected means that routing may already use the runner.
	Connected bool
	Jobs      int64
	Saving    pricing.Money

	batches []batch
}

// batch is some run times, at two prices.
type batch struct {
	from, to pricing.Terms
	runs     runTimes
}

// runTimes is the lengths of some jobs, split as savings are credited.
type runTimes struct {
	credited []time.Duration
	// failed has the failures and the timeouts, which can lose money but save none.
	failed []time.Duration
}

// saving returns what the batch saves if it takes some percent longer after the move.
func (b batch) saving(slowerPercent int) (saving pricing.Money) {
	difference := func(run time.Duration) pricing.Money {
		return b.from.Cost(run) - b.to.Cost(run+run/100*time.Duration(slowerPercent))
	}
	for _, run := range b.runs.credited {
		saving += difference(run)
	}
	for _, run := range b.runs.failed {
		saving += min(difference(run), 0)
	}
	return saving
}

// Provider returns the one that gives most of the saving, or "" if no job has a cheaper runner.
func (w Workflow) Provider() (best string) {
	byProvider := map[string]pricing.Money{}
	for _, move := range w.Moves {
		byProvider[move.Provider] += move.Saving
		if byProvider[move.Provider] > byProvider[best] {
			best = move.Provider
		}
	}
	return best
}

// SavingToConnect returns what the moves to each provider that is not connected would save. None exceeds the workflow's own
// saving, which the routing jobs have been taken off.
func (w Workflow) SavingToConnect() map[string]pricing.Money {
	byProvider := map[string]pricing.Money{}
	for _, move := range w.Moves {
		if !move.Connected {
			byProvider[move.Provider] = min(byProvider[move.Provider]+move.Saving, w.Saving)
		}
	}
	return byProvider
}

// BreakEvenSlowdown returns the most whole percent by which every moved job could be slower, with some saving left. It returns
// false if there is no saving, or if no slowdown would end it.
func (w Workflow) BreakEvenSlowdown() (percent int, found bool) {
	isGone := func(slowerPercent int) bool {
		saving := -w.RoutingCost
		for _, move := range w.Moves {
			for _, b := range move.batches {
				saving += b.saving(slowerPercent)
			}
		}
		return saving <= 0
	}
	if w.Saving <= 0 {
		return 0, false
	}

	for limit := 400; limit <= maxSlowdownPercent; limit *= 2 {
		if isGone(limit) {
			return sort.Search(limit, isGone) - 1, true
		}
	}
	return 0, false
}

func compareWorkflows(a, b Workflow) int {
	if byFigures := cmp.Or(cmp.Compare(b.Saving, a.Saving), cmp.Compare(b.Totals.Cost, a.Totals.Cost)); byFigures != 0 {
		return byFigures
	}
	return a.Compare(b.Group)
}

func findSaving(ctx context.Context, w workflowJobs, c *choices) (Workflow, error) {
	result := Workflow{Group: w.Group, Totals: w.totals, Routed: w.isRouted}
	// Once a workflow is routed, its earlier runs show a saving that is already being made.
	counts := func(run uint64) bool { return !result.Routed || w.runs[run] }

	var latest *menu
	var latestAtMS int64
	for _, jobs := range w.jobs {
		if len(jobs.executions) == 0 {
			continue
		}
		m, err := c.menuFor(ctx, levelOf(w.Group), jobs.Public)
		if err != nil {
			return Workflow{}, err
		}
		if at := jobs.executions[len(jobs.executions)-1].endedAtMS; latest == nil || at > latestAtMS {
			latest = m
			latestAtMS = at
		}
		if !jobs.IsRouting && !c.isPinned(jobs.Group) {
			result.addCheapestMove(jobs, m.offerFor(jobs), counts)
		}
	}
	if latest == nil {
		return result, nil // every job is still an estimate
	}

	result.RoutingOff = !latest.Effective.Enabled
	routingJobCost := latest.routingJobCost()
	for run, isRouted := range w.runs {
		if counts(run) {
			result.Runs++
			if !isRouted {
				result.RoutingCost += routingJobCost
			}
		}
	}
	result.Saving -= result.RoutingCost
	slices.SortFunc(result.Moves, func(a, b Move) int {
		return cmp.Or(cmp.Compare(b.Saving, a.Saving), strings.Compare(a.Job, b.Job), strings.Compare(a.From, b.From))
	})
	return result, nil
}

func (w *Workflow) addCheapestMove(jobs similarJobs, offer offer, counts func(run uint64) bool) {
	if offer.terms.Hourly == 0 || len(offer.alternatives) == 0 {
		return
	}

	runs := runTimesOf(jobs, counts)
	best := Move{Job: jobs.Job, From: jobs.Label, Jobs: int64(len(runs.credited) + len(runs.failed))}
	for _, r := range offer.alternatives {
		b := batch{from: offer.terms, to: r.Terms(jobs.Public), runs: runs}
		if saving := b.saving(0); saving > best.Saving {
			best.To = r.Label
			best.Provider = r.Provider
			best.Connected = r.Source != ""
			best.Saving = saving
			best.batches = []batch{b}
		}
	}
	if best.Saving == 0 {
		return
	}

	w.Saving += best.Saving
	i := slices.IndexFunc(w.Moves, func(other Move) bool { return other.Job == best.Job && other.From == best.From && other.To == best.To })
	if i < 0 {
		w.Moves = append(w.Moves, best)
		return
	}
	w.Moves[i].Jobs += best.Jobs
	w.Moves[i].Saving += best.Saving
	w.Moves[i].batches = append(w.Moves[i].batches, best.batches...)
}

func runTimesOf(jobs similarJobs, counts func(run uint64) bool) runTimes {
	usual := map[uint32]time.Duration{}
	isTimeout := func(e *execution) bool {
		if _, known := usual[e.name]; !known {
			usual[e.name] = usualRunTime(jobs.executions, e.name)
		}
		return usual[e.name] > 0 && routing.IsTimeout(e.runTime(), usual[e.name])
	}

	runs := runTimes{credited: make([]time.Duration, 0, len(jobs.executions))}
	for i := range jobs.executions {
		switch e := &jobs.executions[i]; {
		case !counts(e.run):
		case e.is(routing.Failed), e.is(routing.Cancelled) && isTimeout(e):
			runs.failed = append(runs.failed, e.runTime())
		default:
			runs.credited = append(runs.credited, e.runTime())
		}
	}
	return runs
}

// usualRunTime returns the median success of one leg, or 0 if it has had none.
func usualRunTime(executions []execution, name uint32) time.Duration {
	var successes []int64
	for i := range executions {
		if e := &executions[i]; e.name == name && e.is(routing.Passed) {
			successes = append(successes, int64(e.runMS))
		}
	}
	if len(successes) == 0 {
		return 0
	}
	return domain.MedianDuration(successes)
}
