package citab

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const runJobsPerPage = 50

// runTotals sums the reported jobs of a run, or of one attempt at it.
type runTotals struct {
	reported int
	totals   routing.Totals
}

func (r runTotals) plus(job routing.Job) runTotals {
	return runTotals{reported: r.reported + 1, totals: r.totals.Plus(job.Totals, 1)}
}

// runPage is one page of the jobs that GitHub has reported for a run.
type runPage struct {
	whole    runTotals
	search   string
	jobs     []routing.Job // by attempt, and then the most expensive first
	columns  costColumns
	attempt  int // the one that the decision in view was made for, which is listed first; 0 on the run's own page
	attempts map[int]runTotals
	next     string // the cursor of the next page, if there is one
}

// newRunPage returns the page that an address asks for. The run is already in memory, so its cursor is a plain offset.
func newRunPage(all []routing.Job, attempt int, here ui.Link) runPage {
	page := runPage{search: here.Query.Get("q"), attempt: attempt, attempts: map[int]runTotals{}}
	search := domain.Normalize(page.search)

	var matching []routing.Job
	for _, job := range all {
		if job.Report.Stage == routing.Unreported || job.Duplicate {
			continue
		}
		page.whole = page.whole.plus(job)
		page.attempts[job.Report.Attempt] = page.attempts[job.Report.Attempt].plus(job)
		_, outcome := jobOutcome(job.Report)
		words := strings.Join([]string{job.Report.Name, job.Report.Label, job.Report.Conclusion, outcome}, " ")
		if strings.Contains(domain.Normalize(words), search) {
			matching = append(matching, job)
		}
	}
	slices.SortFunc(matching, func(a, b routing.Job) int {
		return cmp.Or(
			cmp.Compare(page.rank(a), page.rank(b)),
			cmp.Compare(b.Cost, a.Cost),
			a.At.Compare(b.At),
			cmp.Compare(a.ID, b.ID),
		)
	})

	start, err := strconv.Atoi(here.Query.Get("cursor"))
	if err != nil || start < 0 || start >= len(matching) {
		start = 0
	}
	end := min(start+runJobsPerPage, len(matching))
	page.jobs = matching[start:end]
	page.columns = newCostColumns(page.jobs, func(job routing.Job) routing.Totals { return job.Totals })
	if end < len(matching) {
		page.next = strconv.Itoa(end)
	}
	return page
}

// rank puts the decision's own attempt before the others, which follow in order.
func (p runPage) rank(job routing.Job) int {
	if job.Report.Attempt == p.attempt {
		return 0
	}
	return job.Report.Attempt
}

// hasOtherAttempts reports whether any job is from another attempt than the decision's.
func (p runPage) hasOtherAttempts() bool {
	return p.attempts[p.attempt].reported < p.whole.reported
}

// startsAttempt reports whether the job at an index needs its attempt named above it.
func (p runPage) startsAttempt(i int) bool {
	return p.hasOtherAttempts() && (i == 0 || p.jobs[i-1].Report.Attempt != p.jobs[i].Report.Attempt)
}

// summary gives the whole run's figures in a line.
func (p runPage) summary() string {
	if len(p.attempts) > 1 || p.attempt > 0 && p.hasOtherAttempts() {
		return "All attempts: " + p.whole.summary()
	}
	return p.whole.summary()
}

// summary gives the figures in a line.
func (r runTotals) summary() string {
	if r.reported == 0 {
		return "No job has been reported"
	}

	parts := []string{
		format.Plural(r.reported, "job", "jobs") + " reported",
		"cost " + format.Money(r.totals.Cost),
		"saved " + format.Money(r.totals.Saved),
	}
	if r.totals.Estimated > 0 {
		parts = append(parts, format.Count(r.totals.Estimated)+" at an estimate")
	}
	if r.totals.Unpriced > 0 {
		parts = append(parts, format.Count(r.totals.Unpriced)+" unpriced")
	}
	return strings.Join(parts, " · ")
}
