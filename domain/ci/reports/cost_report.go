package reports

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

const maxJobRows = 50

// Group is what a row of a report is about. The fields that do not apply to it are empty.
type Group struct {
	Provider   string
	Repository string
	Workflow   routing.Workflow // its Name only where its Path is unknown
	Job        string
}

// GroupOf returns the most specific group that a job belongs to.
func GroupOf(j routing.Job) Group {
	g := Group{Provider: j.Provider, Repository: j.Run.Repository, Workflow: j.Workflow, Job: j.Group}
	if g.Workflow.Path != "" {
		g.Workflow.Name = ""
	}
	return g
}

// Row is a group and its totals.
type Row struct {
	Group
	routing.Totals
}

// Report is what a period's jobs cost. Each list has the most expensive row first. ByJob is cut to the top rows, and the
// other lists add up to Totals.
type Report struct {
	Period       domain.Period
	Filter       Filter
	Totals       routing.Totals
	ByProvider   []Row
	ByRepository []Row
	ByWorkflow   []Row
	ByJob        []Row
	Series       []pricing.Point
}

// Report returns what a period's jobs cost and saved.
func (s *Service) Report(ctx context.Context, caller account.Caller, query Query) (Report, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (report Report, err error) {
		if report.Period, report.Filter, err = query.parse(caller.Org.Zone, s.now()); err != nil {
			return report, err
		}
		report.Filter.Level, err = report.Filter.Level.Current(ctx, r)
		if err != nil {
			return report, err
		}

		rows, err := r.Rows(ctx, report.Period, report.Filter)
		if err != nil {
			return report, err
		}
		report.Totals = total(rows)
		report.ByProvider = regroup(rows, func(g Group) Group { return Group{Provider: g.Provider} })
		report.ByRepository = regroup(rows, func(g Group) Group { return Group{Repository: g.Repository} })
		report.ByWorkflow = regroup(rows, func(g Group) Group { return Group{Repository: g.Repository, Workflow: g.Workflow} })
		report.ByJob = regroup(rows, func(g Group) Group { return Group{Repository: g.Repository, Workflow: g.Workflow, Job: g.Job} })
		report.ByJob = report.ByJob[:min(len(report.ByJob), maxJobRows)]
		report.Series, err = series(ctx, r, report.Period, report.Filter)
		return report, err
	})
}

// PreviousTotals returns the totals that a report is compared with: those of the earlier period, under the same filter.
func (s *Service) PreviousTotals(ctx context.Context, caller account.Caller, report Report) (routing.Totals, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (routing.Totals, error) {
		return r.Totals(ctx, report.Period.ComparedWith(s.now()), report.Filter)
	})
}

// HasJobs reports whether any job has ever been placed or reported.
func (s *Service) HasJobs(ctx context.Context, caller account.Caller) (bool, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (bool, error) { return r.HasJobs(ctx) })
}

func total(rows []Row) (sum routing.Totals) {
	for _, row := range rows {
		sum = sum.Plus(row.Totals, 1)
	}
	return sum
}

func regroup(rows []Row, coarsen func(Group) Group) (grouped []Row) {
	sums := map[Group]routing.Totals{}
	for _, row := range rows {
		group := coarsen(row.Group)
		sums[group] = sums[group].Plus(row.Totals, 1)
	}
	for group, totals := range sums {
		if totals.Jobs > 0 {
			grouped = append(grouped, Row{Group: group, Totals: totals})
		}
	}
	slices.SortFunc(grouped, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.Provider, b.Provider),
			cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Workflow.Key(), b.Workflow.Key()), cmp.Compare(a.Job, b.Job))
	})
	return grouped
}

func series(ctx context.Context, r CostReader, period domain.Period, filter Filter) ([]pricing.Point, error) {
	buckets := period.Buckets()
	points := make([]pricing.Point, len(buckets))
	for i, bucket := range buckets {
		points[i] = pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
	}
	return points, r.EachCost(ctx, period, filter, func(at time.Time, provider string, cost pricing.Money) {
		i := sort.Search(len(buckets), func(i int) bool { return at.Before(buckets[i].To) })
		points[i].ByProvider[provider] += cost
	})
}
