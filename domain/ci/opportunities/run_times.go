package opportunities

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

const (
	// A timeout is told by as many successes as routing uses, from among so many neighbors, which bounds the search.
	usualSuccesses = 20
	usualNeighbors = 1000

	// countedSeconds is GitHub's default time limit for a job.
	countedSeconds = 6 * 60 * 60
)

// runTimes is the lengths of some jobs, split as savings are credited.
type runTimes struct {
	jobs     int64
	credited []runTime
	// failed has the failures and the timeouts, which can lose money but save none.
	failed []runTime
}

// runTime is a length, and how many jobs took it.
type runTime struct {
	ms, jobs uint32
}

func (r runTime) length() time.Duration {
	return time.Duration(r.ms) * time.Millisecond
}

// runTimeCounter merges equal lengths. GitHub gives whole seconds, so a job that ran thousands of times has few to price.
type runTimeCounter struct {
	positions [countedSeconds]uint32 // in distinct, plus 1; all zero between uses
	distinct  []runTime
}

func (c *runTimeCounter) add(ms uint32) {
	seconds := ms / 1000
	if ms%1000 == 0 && seconds < countedSeconds {
		if position := c.positions[seconds]; position > 0 {
			c.distinct[position-1].jobs++
			return
		}
		c.positions[seconds] = uint32(len(c.distinct) + 1)
	}
	c.distinct = append(c.distinct, runTime{ms: ms, jobs: 1})
}

// take returns what has been added, and empties the counter.
func (c *runTimeCounter) take() []runTime {
	taken := slices.Clone(c.distinct)
	for _, r := range taken {
		c.positions[min(r.ms/1000, countedSeconds-1)] = 0
	}
	c.distinct = c.distinct[:0]
	return taken
}

func (c *runTimeCounter) runTimesOf(executions []execution, counts func(run uint64) bool) (runs runTimes) {
	for i := range executions {
		e := &executions[i]
		if !counts(e.run) {
			continue
		}
		runs.jobs++
		if e.is(routing.Failed) || e.is(routing.Cancelled) && isTimeout(executions, i) {
			runs.failed = append(runs.failed, runTime{ms: e.runMS, jobs: 1})
		} else {
			c.add(e.runMS)
		}
	}
	runs.credited = c.take()
	return runs
}

// isTimeout compares a cancelled execution with the successes of the same leg before it or, if there are none, after it.
func isTimeout(executions []execution, at int) bool {
	cancelled := &executions[at]
	successes := make([]int64, 0, usualSuccesses)
	for _, step := range []int{-1, 1} {
		for n := 1; n <= usualNeighbors && len(successes) < usualSuccesses; n++ {
			i := at + step*n
			if i < 0 || i == len(executions) {
				break
			}
			if e := &executions[i]; e.name == cancelled.name && e.is(routing.Passed) {
				successes = append(successes, int64(e.runMS))
			}
		}
		if len(successes) > 0 {
			return routing.IsTimeout(cancelled.runTime(), domain.MedianDuration(successes))
		}
	}
	return false
}
