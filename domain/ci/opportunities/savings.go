package opportunities

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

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
	// HeldBack is what the jobs that the rollout keeps from moving would have saved on runners that are connected.
	HeldBack pricing.Money
	// RolloutPercent is the share of its runs that may be moved now. It is set only with HeldBack.
	RolloutPercent int
	// Runs is how many runs the saving is over.
	Runs int64
	// RoutingCost is that of the routing jobs that would be added.
	RoutingCost pricing.Money
	// Saving is that of the Moves, less the RoutingCost. It can be negative.
	Saving pricing.Money
	Moves  []Move // the largest saving first
	Stays  []Stay // the most expensive first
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
	from, to  pricing.Terms
	runs      runTimes
	connected []pricing.Terms // the cheapest that are open to it today
}

// saving returns what the batch saves if it takes some percent longer after the move.
func (b batch) saving(slowerPercent int) (saving pricing.Money) {
	difference := func(r runTime) pricing.Money {
		run := r.length()
		return pricing.Money(r.jobs) * (b.from.Estimate(run) - b.to.Estimate(run+run/100*time.Duration(slowerPercent)))
	}
	for _, r := range b.runs.credited {
		saving += difference(r)
	}
	for _, r := range b.runs.failed {
		saving += min(difference(r), 0)
	}
	return saving
}

func (b batch) savingOnConnected() (best pricing.Money) {
	for _, terms := range b.connected {
		b.to = terms
		best = max(best, b.saving(0))
	}
	return best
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

// ProvidersToConnect returns those that the moves need, and that routing may not use yet.
func (w Workflow) ProvidersToConnect() (providers []string) {
	for _, move := range w.Moves {
		if !move.Connected && !slices.Contains(providers, move.Provider) {
			providers = append(providers, move.Provider)
		}
	}
	return providers
}

// GainFromConnecting returns what a provider adds to the saving, over the best of the runners that are connected.
func (w Workflow) GainFromConnecting(provider string) pricing.Money {
	var gain pricing.Money
	for _, move := range w.Moves {
		if move.Provider == provider && !move.Connected {
			gain += move.Saving
			for _, b := range move.batches {
				gain -= b.savingOnConnected()
			}
		}
	}
	// Without the provider, the workflow may not be worth its routing jobs at all.
	return min(gain, w.Saving)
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

func findSaving(ctx context.Context, w workflowJobs, c *choices, counter *runTimeCounter) (Workflow, error) {
	result := Workflow{Group: w.Group, Totals: w.totals, Routed: w.isRouted}
	var latest *menu
	var latestAtMS int64
	for _, jobs := range w.jobs {
		if len(jobs.executions) == 0 {
			continue
		}
		m, err := c.menuFor(ctx, w.Level(), jobs.Public)
		if err != nil {
			return Workflow{}, err
		}
		if at := jobs.executions[len(jobs.executions)-1].endedAtMS; latest == nil || at > latestAtMS {
			latest = m
			latestAtMS = at
		}
		switch offer := m.offerFor(jobs); {
		case jobs.IsRouting:
		case jobs.Circumstance == routing.KeptByRollout && !m.stillHoldsBack(jobs):
			// Such jobs move now, and later runs show what more they could save.
		case c.isPinned(jobs.Group):
			result.addStay(jobs, Pinned, w.counts)
		case jobs.Restricted:
			result.addStay(jobs, Restricted, w.counts)
		case offer.obstacle != "":
			result.addStay(jobs, offer.obstacle, w.counts)
		default:
			runs := counter.runTimesOf(jobs.executions, w.counts)
			if !result.addCheapestMove(jobs, offer, runs) {
				result.addStay(jobs, NoCheaper, w.counts)
			}
			result.addHeldBack(jobs, m, runs)
		}
	}
	if latest == nil {
		return result, nil // every job is still an estimate
	}

	result.RoutingOff = !latest.Effective.Enabled
	routingJobCost := latest.routingJobCost()
	for run, kind := range w.runs {
		if w.counts(run) {
			result.Runs++
			if kind == unrouted {
				result.RoutingCost += routingJobCost
			}
		}
	}
	result.Saving -= result.RoutingCost
	result.Moves = mergeMoves(result.Moves)
	result.Stays = mergeStays(result.Stays)
	return result, nil
}

func (w *Workflow) addHeldBack(jobs similarJobs, m *menu, runs runTimes) {
	if m.stillHoldsBack(jobs) {
		offer := m.offerFor(jobs)
		w.HeldBack += batch{from: offer.terms, runs: runs, connected: offer.connected}.savingOnConnected()
		w.RolloutPercent = m.Effective.RolloutPercent
	}
}

// addCheapestMove reports false if no runner is cheaper for those run times.
func (w *Workflow) addCheapestMove(jobs similarJobs, offer offer, runs runTimes) bool {
	best := Move{Job: jobs.Job, From: jobs.Label, Jobs: runs.jobs}
	for _, r := range offer.alternatives {
		b := batch{from: offer.terms, to: r.Terms(jobs.Public), runs: runs, connected: offer.connected}
		if saving := b.saving(0); saving > best.Saving {
			best.To = r.Label
			best.Provider = r.Provider
			best.Connected = r.Listed()
			best.Saving = saving
			best.batches = []batch{b}
		}
	}
	if best.Saving == 0 {
		return false
	}

	w.Saving += best.Saving
	w.Moves = append(w.Moves, best)
	return true
}

// mergeMoves adds together those of one job between the same labels, and puts the largest saving first.
func mergeMoves(moves []Move) []Move {
	byName := func(a, b Move) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	}
	moves = merge(moves, byName, func(sum *Move, move Move) {
		sum.Jobs += move.Jobs
		sum.Saving += move.Saving
		sum.batches = append(sum.batches, move.batches...)
	})
	slices.SortFunc(moves, func(a, b Move) int { return cmp.Or(cmp.Compare(b.Saving, a.Saving), byName(a, b)) })
	return moves
}

// merge adds each item to the first that compares equal to it, in place. It sorts rather than searches, since a label or
// a job's name can differ in every run.
func merge[T any](items []T, compare func(a, b T) int, add func(sum *T, item T)) []T {
	slices.SortStableFunc(items, compare)
	merged := items[:0]
	for _, item := range items {
		if last := len(merged) - 1; last >= 0 && compare(merged[last], item) == 0 {
			add(&merged[last], item)
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}
