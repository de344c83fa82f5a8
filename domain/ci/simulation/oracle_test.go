package simulation_test

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

type microdollars int64

// listPrices are for a minute, in a private repository. A label is looked up without its image.
var listPrices = map[string]microdollars{
	"ubuntu-slim":          2000,
	"ubuntu":               6000,
	"windows":              10000,
	"blacksmith-2vcpu":     4000,
	"blacksmith-4vcpu":     8000,
	"ubicloud-standard-2":  1250,
	"ubicloud-standard-4":  2500,
	"ubicloud-standard-8":  5000,
	"ubicloud-standard-16": 10000,
	"ubicloud-premium-2":   2000,
	"ubicloud-premium-4":   4000,
	"ubicloud-premium-8":   8000,
}

var imageSuffix = regexp.MustCompile(`(-ubuntu)?-(latest|\d\d\.?\d\d)$`)

// cost rounds up to a minute, as each of these providers does.
func cost(label string, runTime time.Duration) microdollars {
	price, ok := listPrices[imageSuffix.ReplaceAllString(label, "")]
	if !ok {
		panic("the oracle has no price for " + label)
	}
	minutes := (runTime + time.Minute - 1) / time.Minute
	return price * microdollars(minutes)
}

func providerOf(label string) string {
	prefix, _, _ := strings.Cut(label, "-")
	if prefix == "ubuntu" || prefix == "windows" {
		return "github"
	}
	return prefix
}

// figures is a row of a report. Its fields are exported so that a failed comparison prints them.
type figures struct {
	Jobs, Routed, Unpriced, Estimated int
	Cost, Saved, RoutingCost          microdollars
}

func (f figures) plus(other figures) figures {
	return figures{
		Jobs:        f.Jobs + other.Jobs,
		Routed:      f.Routed + other.Routed,
		Unpriced:    f.Unpriced + other.Unpriced,
		Estimated:   f.Estimated + other.Estimated,
		Cost:        f.Cost + other.Cost,
		Saved:       f.Saved + other.Saved,
		RoutingCost: f.RoutingCost + other.RoutingCost,
	}
}

type report struct {
	totals figures
	byJob  map[string]figures // by name in lower case
}

func (r report) addToJob(name string, f figures) {
	name = strings.ToLower(name)
	r.byJob[name] = r.byJob[name].plus(f)
}

// ledger holds each job that ran on a runner, once.
type ledger []execution

// report returns the true figures.
func (l ledger) report() report {
	r := report{byJob: map[string]figures{}}
	for _, e := range l {
		f := figures{Jobs: 1, Cost: cost(e.label, e.runTime())}
		switch {
		case e.job == nil:
			f.RoutingCost = f.Cost
			f.Saved = -f.Cost
		case e.moved():
			f.Routed = 1
			f.Saved = l.saving(e)
		}
		r.totals = r.totals.plus(f)
		r.addToJob(e.row(), f)
	}
	return r
}

func (l ledger) saving(moved execution) microdollars {
	onDefault := moved.runTime()
	if earlier := l.earlierSuccesses(moved); len(earlier) >= 3 {
		usual := medianOfLast20(earlier)
		if moved.conclusion == success || moved.conclusion == canceled && usual < onDefault {
			onDefault = usual
		}
	}

	saving := cost(moved.job.key.defaultLabel, onDefault) - cost(moved.label, moved.runTime())
	if moved.conclusion == failure || l.timedOut(moved) {
		return min(saving, 0)
	}
	return saving
}

// timedOut reports whether a moved job was canceled after running a quarter longer than it does on its default or, if it
// has never passed there, on the same runner.
func (l ledger) timedOut(moved execution) bool {
	earlier := l.earlierSuccesses(moved)
	if len(earlier) == 0 {
		earlier = l.earlierSuccessesWhere(moved, func(e execution) bool { return e.label == moved.label })
	}
	return moved.conclusion == canceled && len(earlier) > 0 && 4*moved.runTime() >= 5*medianOfLast20(earlier)
}

// earlierSuccesses returns the job's successes on its default that had ended when it started, the oldest first.
func (l ledger) earlierSuccesses(moved execution) []execution {
	return l.earlierSuccessesWhere(moved, func(e execution) bool { return !e.moved() })
}

func (l ledger) earlierSuccessesWhere(moved execution, ranThere func(execution) bool) []execution {
	var earlier []execution
	for _, e := range l {
		if e.leg.name == moved.leg.name && ranThere(e) && e.conclusion == success && !e.completed.After(moved.started) {
			earlier = append(earlier, e)
		}
	}
	slices.SortStableFunc(earlier, func(a, b execution) int { return a.completed.Compare(b.completed) })
	return earlier
}

func medianOfLast20(executions []execution) time.Duration {
	var times []time.Duration
	for _, e := range executions[max(len(executions)-20, 0):] {
		times = append(times, e.runTime())
	}
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}
