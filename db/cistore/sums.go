package cistore

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/domain/pricing"
)

const (
	quarter = 15 * time.Minute
	day     = 24 * time.Hour

	groupColumns = `provider, repository, workflow_path, workflow_name, job_key`
	sumFigures   = `sum(jobs), sum(routed), sum(unpriced), sum(run_ms), sum(cost), sum(saved), sum(overhead)`
)

func rowFields(r *ci.Row) []any {
	return append([]any{&r.Provider, &r.Repository, &r.Workflow.Path, &r.Workflow.Name, &r.Job}, figureFields(&r.Figures)...)
}

// tally gathers what a set of changes adds to the sums.
type tally struct {
	groups    map[groupDay]ci.Figures
	providers map[providerSpan]*providerSums
}

type groupDay struct {
	ci.Group
	start int64
}

type providerSpan struct {
	provider    string
	span, start int64
}

type providerSums struct {
	cost, spend int64
}

func newTally() tally {
	return tally{groups: map[groupDay]ci.Figures{}, providers: map[providerSpan]*providerSums{}}
}

func (t tally) add(job ci.Job, sign int64) {
	group := groupDay{job.Group(), job.At.Truncate(day).UnixMilli()}
	t.groups[group] = t.groups[group].Plus(job.Figures, sign)
	t.provider(job.Provider, job.At, quarter).cost += sign * int64(job.Cost)
	if job.Moved > 0 {
		t.provider(job.Provider, job.RoutedAt, quarter).spend += sign * int64(job.Cost)
		t.provider(job.Provider, job.RoutedAt, day).spend += sign * int64(job.Cost)
	}
}

func (t tally) provider(name string, at time.Time, span time.Duration) *providerSums {
	key := providerSpan{name, span.Milliseconds(), at.Truncate(span).UnixMilli()}
	if t.providers[key] == nil {
		t.providers[key] = &providerSums{}
	}
	return t.providers[key]
}

var (
	addToGroup    = `ON CONFLICT (org_id, start_at, ` + groupColumns + `) DO UPDATE SET ` + db.Adding("ci_job_sums", figureColumns)
	addToProvider = `ON CONFLICT (org_id, span_ms, start_at, provider) DO UPDATE SET ` + db.Adding("ci_provider_sums", "cost, spend")
)

func (l ledger) addSums(ctx context.Context, t tally) error {
	var groups, providers [][]any
	for key, figures := range t.groups {
		if figures != (ci.Figures{}) {
			groups = append(groups, slices.Concat([]any{l.orgID, key.start}, rowFields(&ci.Row{Group: key.Group, Figures: figures})))
		}
	}
	for key, sums := range t.providers {
		if *sums != (providerSums{}) {
			providers = append(providers, []any{l.orgID, key.span, key.start, key.provider, sums.cost, sums.spend})
		}
	}
	if err := l.InsertRows(ctx, `INSERT INTO ci_job_sums (org_id, start_at, `+groupColumns+`, `+figureColumns+`)`, addToGroup, groups); err != nil {
		return err
	}
	return l.InsertRows(ctx, `INSERT INTO ci_provider_sums (org_id, span_ms, start_at, provider, cost, spend)`, addToProvider, providers)
}

// roundUp returns the first start of a span that is not before t.
func roundUp(t time.Time, span time.Duration) time.Time {
	return t.Add(span - 1).Truncate(span)
}

// split cuts a period into whole spans, which the sums cover, and the edges before and after them. Any may be empty.
func split(period domain.Period, span time.Duration) (whole [2]int64, edges [2][2]int64) {
	from, to := db.Bound(period.From), db.Bound(period.To)
	first := min(roundUp(period.From, span).UnixMilli(), to)
	last := max(period.To.Truncate(span).UnixMilli(), first)
	return [2]int64{first, last}, [2][2]int64{{from, first}, {last, to}}
}

func (r reader) Rows(ctx context.Context, period domain.Period) ([]ci.Row, error) {
	whole, edges := split(period, day)
	rows, err := collect(ctx, r.Querier, rowFields, `
		SELECT `+groupColumns+`, `+sumFigures+` FROM ci_job_sums
		WHERE org_id = ? AND start_at >= ? AND start_at < ? GROUP BY `+groupColumns, r.orgID, whole[0], whole[1])
	if err != nil {
		return nil, err
	}
	const jobGroup = `provider, repository, workflow_path, CASE WHEN workflow_path = '' THEN workflow_name ELSE '' END, job_key`
	for _, edge := range edges {
		more, err := collect(ctx, r.Querier, rowFields, `
			SELECT `+jobGroup+`, `+sumFigures+` FROM ci_jobs`+r.IndexedBy("ci_jobs_by_time")+`
			WHERE org_id = ? AND counted_at >= ? AND counted_at < ? GROUP BY `+jobGroup, r.orgID, edge[0], edge[1])
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func (r reader) EachCost(ctx context.Context, period domain.Period, visit func(time.Time, string, pricing.Money)) error {
	whole, edges := split(period, quarter)
	edge := ` UNION ALL SELECT counted_at, provider, cost FROM ci_jobs` + r.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? AND counted_at < ? AND cost <> 0`
	return r.Each(ctx, func(rows *sqlx.Rows) error {
		var at moment
		var provider string
		var cost int64
		err := rows.Scan(&at, &provider, &cost)
		if err == nil {
			visit(time.Time(at), provider, pricing.Money(cost))
		}
		return err
	}, `SELECT start_at, provider, cost FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ? AND start_at < ? AND cost <> 0`+edge+edge,
		r.orgID, quarter.Milliseconds(), whole[0], whole[1], r.orgID, edges[0][0], edges[0][1], r.orgID, edges[1][0], edges[1][1])
}
