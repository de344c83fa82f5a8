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

// runPage is one page of the jobs that GitHub has reported for a run.
type runPage struct {
	reported int            // how many there are in the whole run
	totals   routing.Totals // of the whole run
	search   string
	jobs     []routing.Job // the most expensive first
	next     string        // the cursor of the next page, if there is one
}

// newRunPage returns the page that an address asks for. The run is already in memory, so its cursor is a plain offset.
func newRunPage(all []routing.Job, here ui.Link) runPage {
	page := runPage{search: here.Query.Get("q")}
	search := domain.Normalize(page.search)

	var matching []routing.Job
	for _, job := range all {
		if job.Report.Stage == routing.Unreported || job.Duplicate {
			continue
		}
		page.reported++
		page.totals = page.totals.Plus(job.Totals, 1)
		if strings.Contains(domain.Normalize(job.Report.Name+" "+job.Report.Label+" "+job.Report.Conclusion), search) {
			matching = append(matching, job)
		}
	}
	slices.SortFunc(matching, func(a, b routing.Job) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), a.At.Compare(b.At), cmp.Compare(a.ID, b.ID))
	})

	start, err := strconv.Atoi(here.Query.Get("cursor"))
	if err != nil || start < 0 || start >= len(matching) {
		start = 0
	}
	end := min(start+runJobsPerPage, len(matching))
	page.jobs = matching[start:end]
	if end < len(matching) {
		page.next = strconv.Itoa(end)
	}
	return page
}

// summary gives the whole run's figures in a line.
func (p runPage) summary() string {
	if p.reported == 0 {
		return "No job has been reported"
	}

	parts := []string{
		format.Plural(p.reported, "job", "jobs") + " reported",
		"cost " + format.Money(p.totals.Cost),
		"saved " + format.Money(p.totals.Saved),
	}
	if p.totals.Estimated > 0 {
		parts = append(parts, format.Count(p.totals.Estimated)+" at an estimate")
	}
	if p.totals.Unpriced > 0 {
		parts = append(parts, format.Count(p.totals.Unpriced)+" unpriced")
	}
	return strings.Join(parts, " · ")
}
