package cistore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain/ci"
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
	group := groupDay{Group: job.Group(), start: job.At.Truncate(day).UnixMilli()}
	t.groups[group] = t.groups[group].Plus(job.Figures, sign)
	t.provider(job.Provider, job.At, quarter).cost += sign * int64(job.Cost)
	if job.Moved > 0 {
		t.provider(job.Provider, job.RoutedAt, quarter).spend += sign * int64(job.Cost)
		t.provider(job.Provider, job.RoutedAt, day).spend += sign * int64(job.Cost)
	}
}

func (t tally) provider(name string, at time.Time, span time.Duration) *providerSums {
	key := providerSpan{provider: name, span: span.Milliseconds(), start: at.Truncate(span).UnixMilli()}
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
