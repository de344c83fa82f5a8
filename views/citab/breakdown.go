package citab

import (
	"cmp"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/spend"
	"autopilot/views/ui"
)

const rowsPerPage = 10

// These orders are also linked to from outside their table.
const (
	orderBySaving = "saved"
	orderByLoss   = "lost"
)

// rowOrder is a way to sort a table. The largest key comes first, and rows that tie stay in order of cost.
type rowOrder struct {
	ui.Option
	key func(*reports.Row) float64
}

var rowOrders = []rowOrder{
	{Option: ui.Option{Label: "Most expensive"}},
	{Option: ui.Option{Value: "jobs", Label: "Most jobs"}, key: func(r *reports.Row) float64 { return float64(r.Jobs) }},
	{Option: ui.Option{Value: "billed", Label: "Most billed minutes"}, key: func(r *reports.Row) float64 { return r.Stats.Billed.Minutes() }},
	{Option: ui.Option{Value: "failures", Label: "Highest failure rate"}, key: func(r *reports.Row) float64 { return ui.Share(r.Stats.Failed, r.Stats.Finished) }},
	{Option: ui.Option{Value: "run", Label: "Longest median run"}, key: func(r *reports.Row) float64 { return r.Stats.Run.Median.Seconds() }},
	{Option: ui.Option{Value: "run_p95", Label: "Longest p95 run"}, key: func(r *reports.Row) float64 { return r.Stats.Run.P95.Seconds() }},
	{Option: ui.Option{Value: "wait", Label: "Longest median wait"}, key: func(r *reports.Row) float64 { return r.Stats.Wait.Median.Seconds() }},
	{Option: ui.Option{Value: "wait_p95", Label: "Longest p95 wait"}, key: func(r *reports.Row) float64 { return r.Stats.Wait.P95.Seconds() }},
	{Option: ui.Option{Value: orderBySaving, Label: "Largest saving"}, key: func(r *reports.Row) float64 { return r.Saved.Dollars() }},
	{Option: ui.Option{Value: orderByLoss, Label: "Largest loss"}, key: func(r *reports.Row) float64 { return -r.Saved.Dollars() }},
}

var groupingNouns = map[reports.Grouping]string{
	reports.ByProvider:   "providers",
	reports.ByRepository: "repositories",
	reports.ByWorkflow:   "workflows",
	reports.ByJob:        "jobs",
}

// groupingsUnder returns the tables of a filter's report: those that it has not narrowed to one row, the next step down first.
func groupingsUnder(filter reports.Filter) (groupings []reports.Grouping) {
	if filter.Level.Repository == "" {
		groupings = append(groupings, reports.ByRepository)
	}
	if workflowOf(filter).Key() == "" {
		groupings = append(groupings, reports.ByWorkflow)
	}
	if filter.Job == "" {
		groupings = append(groupings, reports.ByJob)
	}
	return append(groupings, reports.ByProvider)
}

func (t Tab) listing(by reports.Grouping, here ui.Link) ui.Listing {
	orders := domain.Map(rowOrders, func(o rowOrder) ui.Option { return o.Option })
	return ui.Listing{Name: string(by), Noun: groupingNouns[by], Here: here, PageSize: rowsPerPage, Orders: orders}
}

// breakdown is one page of one of a report's tables.
type breakdown struct {
	tab     Tab
	names   ui.Names
	by      reports.Grouping
	filter  reports.Filter
	totals  routing.Totals // of the whole report
	count   int            // of the rows, before any search
	listing ui.Listing
	rows    []*reports.Row
	paging  ui.Paging
	columns costColumns
	// isPurged means that the period begins in purged time.
	isPurged bool
}

func newBreakdown(t Tab, report reports.Report, by reports.Grouping) breakdown {
	all := report.Rows(by)
	b := breakdown{tab: t, names: t.names(), by: by, filter: report.Filter, totals: report.Totals, count: len(all), listing: t.listing(by, t.Here)}
	b.isPurged = !report.Purged.IsZero()

	// Rows are large and there may be tens of thousands, so pointers are what is searched and sorted.
	rows := make([]*reports.Row, len(all))
	for i := range all {
		rows[i] = &all[i]
	}
	rows = ui.Matching(b.listing, rows, func(row *reports.Row) string { return b.context(row) + " " + b.name(row) })
	for _, order := range rowOrders[1:] {
		if order.Value == b.listing.Order() {
			slices.SortStableFunc(rows, func(x, y *reports.Row) int { return cmp.Compare(order.key(y), order.key(x)) })
		}
	}

	b.rows, b.paging = ui.PageOf(b.listing, rows)
	b.columns = newCostColumns(b.rows, func(row *reports.Row) routing.Totals { return row.Totals })
	return b
}

func (b breakdown) title() string {
	return "Cost by " + string(b.by)
}

func (b breakdown) name(row *reports.Row) string {
	switch b.by {
	case reports.ByProvider:
		return b.names.Of(row.Provider)
	case reports.ByRepository:
		return row.Repository
	case reports.ByWorkflow:
		return workflowName(row.Workflow)
	default:
		return jobName(row.Job)
	}
}

// context returns what a row is under, as far as the filter does not already say.
func (b breakdown) context(row *reports.Row) string {
	switch b.by {
	case reports.ByWorkflow:
		return placeUnder(b.filter, row.Repository)
	case reports.ByJob:
		return placeUnder(b.filter, row.Repository, row.Workflow)
	default:
		return ""
	}
}

// placeUnder names a repository, and its workflow if one is given, without the parts that a filter names.
func placeUnder(filter reports.Filter, repository string, workflow ...routing.Workflow) string {
	var parts []string
	if filter.Level.Repository == "" {
		parts = append(parts, repository)
	}
	if workflowOf(filter).Key() == "" {
		parts = append(parts, domain.Map(workflow, workflowName)...)
	}
	return strings.Join(parts, " › ")
}

// rowLinks is where a row's name and figures lead. All are empty for a row that no filter can select.
type rowLinks struct {
	report, jobs, byCost, failures, unpriced, estimated string
}

func (b breakdown) links(row *reports.Row) rowLinks {
	filter, exact := b.filter.Narrow(b.by, row.Group)
	if !exact {
		return rowLinks{}
	}

	t := b.tab
	links := rowLinks{
		jobs:      t.jobsLink(filter).String(),
		byCost:    t.jobsLink(filter, "order", "cost").String(),
		unpriced:  t.jobsLink(filter, string(reports.FlagUnpriced), "true").String(),
		estimated: t.jobsLink(filter, string(reports.FlagEstimated), "true").String(),
	}
	if filter != b.filter {
		links.report = t.reportLink(filter).String()
	}
	if row.Stats.Failed > 0 {
		links.failures = t.failuresLink(filter).String()
	}
	return links
}

// budgetScope returns what a budget on a row would cover, or false if the row offers none.
func (b breakdown) budgetScope(row *reports.Row) (spend.Scope, bool) {
	scope := spend.Scope{
		Product:    spend.CI,
		Provider:   cmp.Or(row.Provider, b.filter.Provider),
		Repository: cmp.Or(row.Repository, b.filter.Level.Repository),
	}
	// A budget cannot be narrower than a repository, so under a workflow or a job it would cover more than the row.
	isWhole := workflowOf(b.filter).Key() == "" && b.filter.Job == ""
	return scope, isWhole && !b.tab.ReadOnly && (b.by == reports.ByProvider || b.by == reports.ByRepository)
}

func barColor(row *reports.Row) string {
	if row.Provider != "" {
		return ui.ColorClass(row.Provider)
	}
	return string(ui.Info)
}
