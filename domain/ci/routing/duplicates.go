package routing

import (
	"cmp"
	"time"

	"autopilot/domain"
)

// Execution is one stretch of work on a runner. "Re-run failed jobs" reports those that had passed again, under new ids.
type Execution struct {
	Name    string
	Started time.Time
}

func (r JobReport) execution() Execution {
	return Execution{Name: r.Name, Started: r.Started}
}

// markDuplicates leaves each execution counted in one attempt. jobs must hold every report of their executions.
func markDuplicates(jobs map[string]Job) {
	// Legs whose names were cut to the same text can start together, so an execution's end is part of its identity.
	type finished struct {
		Execution
		completed time.Time
	}
	attempts := map[finished]map[int]attemptReports{}
	for _, job := range jobs {
		report := job.Report
		if report.Ran() {
			key := finished{Execution: report.execution(), completed: report.Completed}
			if attempts[key] == nil {
				attempts[key] = map[int]attemptReports{}
			}
			attempts[key][report.Attempt] = attempts[key][report.Attempt].with(job)
		}
	}

	counted := map[finished]int{}
	lastFinishedIn := map[Execution]int{}
	for key, reports := range attempts {
		var best attemptReports
		for _, candidate := range reports {
			if best.count == 0 || candidate.compare(best) < 0 {
				best = candidate
			}
			lastFinishedIn[key.Execution] = max(lastFinishedIn[key.Execution], candidate.attempt)
		}
		counted[key] = best.attempt
	}

	for id, job := range jobs {
		report := job.Report
		switch {
		case job.isFrozen():
		case report.Ran():
			job.Duplicate = counted[finished{Execution: report.execution(), completed: report.Completed}] != report.Attempt
		case report.Stage == InProgress:
			// Its own end was lost, and a later attempt's copy has told how it ended.
			job.Duplicate = lastFinishedIn[report.execution()] > report.Attempt
		default:
			job.Duplicate = false
		}
		jobs[id] = job
	}
}

// attemptReports is one attempt's reports of an execution.
type attemptReports struct {
	attempt int
	count   int
	frozen  bool // one of them is counted already, and cannot change
}

func (a attemptReports) with(job Job) attemptReports {
	return attemptReports{attempt: job.Report.Attempt, count: a.count + 1, frozen: a.frozen || job.isFrozen() && !job.Duplicate}
}

// compare puts first the attempt that should count: the one that lost the fewest reports, and then the earliest.
func (a attemptReports) compare(b attemptReports) int {
	return cmp.Or(domain.TrueFirst(a.frozen, b.frozen), cmp.Compare(b.count, a.count), cmp.Compare(a.attempt, b.attempt))
}
