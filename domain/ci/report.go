package ci

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const dearestJobs = 50

// Group is what a row of a report is about. The fields that do not apply to it are empty.
type Group struct {
	Provider   string
	Repository string
	Workflow   Workflow // its Name only where its Path is unknown
	Job        string
}

// Group returns the finest group that the job is in.
func (j Job) Group() Group {
	g := Group{Provider: j.Provider, Repository: j.Run.Repository, Workflow: j.Workflow, Job: j.Key}
	if g.Workflow.Path != "" {
		g.Workflow.Name = ""
	}
	return g
}

// Row is a group and its figures.
type Row struct {
	Group
	Figures
}

// Report is what a period's jobs cost. Each list is dearest first, and all but ByJob add up to Totals.
type Report struct {
	Period       domain.Period
	Totals       Figures
	ByProvider   []Row
	ByRepository []Row
	ByWorkflow   []Row
	ByJob        []Row
	Series       []pricing.Point
}

// Report returns what a period's jobs cost and saved.
func (s *Service) Report(ctx context.Context, caller account.Caller, query domain.PeriodQuery) (Report, error) {
	return view(ctx, s, caller, func(r Reader) (report Report, err error) {
		if report.Period, err = query.Resolve(caller.Org.Zone, s.clock()); err != nil {
			return report, err
		}
		rows, err := r.Rows(ctx, report.Period)
		if err != nil {
			return report, err
		}
		report.Totals = total(rows)
		report.ByProvider = regroup(rows, func(g Group) Group { return Group{Provider: g.Provider} })
		report.ByRepository = regroup(rows, func(g Group) Group { return Group{Repository: g.Repository} })
		report.ByWorkflow = regroup(rows, func(g Group) Group { return Group{Repository: g.Repository, Workflow: g.Workflow} })
		report.ByJob = regroup(rows, func(g Group) Group { return Group{Repository: g.Repository, Workflow: g.Workflow, Job: g.Job} })
		report.ByJob = report.ByJob[:min(len(report.ByJob), dearestJobs)]
		report.Series, err = series(ctx, r, report.Period)
		return report, err
	})
}

// PreviousTotals returns the totals that a period's are compared with.
func (s *Service) PreviousTotals(ctx context.Context, caller account.Caller, period domain.Period) (Figures, error) {
	return view(ctx, s, caller, func(r Reader) (Figures, error) { return r.Totals(ctx, period.ComparedWith(s.clock())) })
}

// HasJobs reports whether any job has ever been placed or reported.
func (s *Service) HasJobs(ctx context.Context, caller account.Caller) (bool, error) {
	return view(ctx, s, caller, func(r Reader) (bool, error) { return r.HasJobs(ctx) })
}

func total(rows []Row) (sum Figures) {
	for _, row := range rows {
		sum = sum.Plus(row.Figures, 1)
	}
	return sum
}

func regroup(rows []Row, coarsen func(Group) Group) (grouped []Row) {
	sums := map[Group]Figures{}
	for _, row := range rows {
		group := coarsen(row.Group)
		sums[group] = sums[group].Plus(row.Figures, 1)
	}
	for group, figures := range sums {
		if figures.Jobs > 0 {
			grouped = append(grouped, Row{Group: group, Figures: figures})
		}
	}
	slices.SortFunc(grouped, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Provider, b.Provider),
			cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Workflow.Key(), b.Workflow.Key()), cmp.Compare(a.Job, b.Job))
	})
	return grouped
}

func series(ctx context.Context, r Reader, period domain.Period) ([]pricing.Point, error) {
	buckets := period.Buckets()
	points := make([]pricing.Point, len(buckets))
	for i, bucket := range buckets {
		points[i] = pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
	}
	return points, r.EachCost(ctx, period, func(at time.Time, provider string, cost pricing.Money) {
		i := sort.Search(len(buckets), func(i int) bool { return at.Before(buckets[i].To) })
		points[i].ByProvider[provider] += cost
	})
}
