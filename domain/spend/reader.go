package spend

import (
	"context"
	"iter"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/sandbox"
)

// singleLookups is how many values of one tag key are read one by one. For more, it is quicker to read them all.
const singleLookups = 20

// Reader answers questions about one organization's spend at one time. It remembers what it has read, so that ten thousand
// budgets cost hardly more queries than one.
type Reader struct {
	sandbox.Snapshot
	Now time.Time

	view  *View
	orgID string

	byProvider   map[span]map[string]sandbox.Totals
	byValue      map[grouping]map[string]Amount
	lookups      map[grouping]int
	ciRows       map[span][]reports.Row
	ciCosts      map[span]map[ciScope]Amount
	currentNames map[string]string // of repositories
	firstSpend   map[Product]time.Time
}

// span is a period as a map key.
type span struct{ from, to int64 }

func spanOf(period domain.Period) span {
	return span{from: period.From.UnixMilli(), to: period.To.UnixMilli()}
}

type grouping struct {
	span
	provider, tagKey string
}

type ciScope struct{ provider, repository string }

func newReader(view *View, orgID string, snapshot sandbox.Snapshot, now time.Time) *Reader {
	return &Reader{
		Snapshot:     snapshot,
		Now:          now,
		view:         view,
		orgID:        orgID,
		byProvider:   map[span]map[string]sandbox.Totals{},
		byValue:      map[grouping]map[string]Amount{},
		lookups:      map[grouping]int{},
		ciRows:       map[span][]reports.Row{},
		ciCosts:      map[span]map[ciScope]Amount{},
		currentNames: map[string]string{"": ""},
		firstSpend:   map[Product]time.Time{},
	}
}

// Sandboxes returns the report of the runs that a filter lets through.
func (r *Reader) Sandboxes(period domain.Period, filter sandbox.Filter) sandbox.ReportReader {
	return sandbox.Checked(r.Report(sandbox.ReportQuery{Period: period, Basis: sandbox.BasisAccrued, Filter: filter, Now: r.Now}))
}

// CI runs read on the CI jobs.
func (r *Reader) CI(ctx context.Context, read func(reports.Reader) error) error {
	return r.view.ci.View(ctx, r.orgID, read)
}

// Cost returns what a scope has cost in a period, up to now.
func (r *Reader) Cost(ctx context.Context, scope Scope, period domain.Period) (amount Amount, err error) {
	if scope.HasSandboxes() {
		amount, err = r.sandboxCost(ctx, scope, period)
	}
	if err != nil || !scope.HasCI() {
		return amount, err
	}
	ci, err := r.ciCost(ctx, scope, period)
	return amount.Add(ci), err
}

func (r *Reader) sandboxCost(ctx context.Context, scope Scope, period domain.Period) (amount Amount, err error) {
	var totals map[string]sandbox.Totals
	group := grouping{span: spanOf(period), provider: scope.Provider, tagKey: scope.Tag.Key}
	switch {
	case scope.Tag.Key == "":
		totals, err = r.SandboxesByProvider(ctx, period)
	case r.byValue[group] == nil && r.lookups[group] < singleLookups:
		r.lookups[group]++
		totals, err = r.Sandboxes(period, sandbox.Filter{Tag: scope.Tag}).Totals(ctx)
	default:
		values, err := r.ByValue(ctx, scope.Provider, scope.Tag.Key, period)
		return values[scope.Tag.Value], err
	}

	for provider, t := range totals {
		if scope.Provider == "" || scope.Provider == provider {
			amount = amount.Add(Amount{Cost: t.Cost, Unpriced: t.AllUnpriced()})
		}
	}
	return amount, err
}

// SandboxesByProvider returns the totals of all of a period's sandboxes.
func (r *Reader) SandboxesByProvider(ctx context.Context, period domain.Period) (map[string]sandbox.Totals, error) {
	return remember(r.byProvider, spanOf(period), func() (map[string]sandbox.Totals, error) {
		return r.Sandboxes(period, sandbox.Filter{}).Totals(ctx)
	})
}

// ByValue splits what sandboxes have cost, on one provider or on all, by the values of a tag key. Untagged ones are left out.
func (r *Reader) ByValue(ctx context.Context, provider, tagKey string, period domain.Period) (map[string]Amount, error) {
	return remember(r.byValue, grouping{span: spanOf(period), provider: provider, tagKey: tagKey}, func() (map[string]Amount, error) {
		values := map[string]Amount{}
		return values, r.Sandboxes(period, sandbox.Filter{Provider: provider}).EachGroup(ctx, sandbox.GroupPage{Key: tagKey}, func(row sandbox.TagRow) error {
			values[row.Value] = Amount{Cost: row.Cost, Unpriced: row.AllUnpriced()}
			return nil
		})
	})
}

// CIRows returns all of a period's CI jobs, summed by group. A group may come more than once.
func (r *Reader) CIRows(ctx context.Context, period domain.Period) ([]reports.Row, error) {
	return remember(r.ciRows, spanOf(period), func() (rows []reports.Row, err error) {
		err = r.CI(ctx, func(ci reports.Reader) (err error) {
			rows, err = ci.Rows(ctx, period)
			return err
		})
		return rows, err
	})
}

func (r *Reader) ciCost(ctx context.Context, scope Scope, period domain.Period) (amount Amount, err error) {
	repository, err := remember(r.currentNames, scope.Repository, func() (name string, err error) {
		err = r.CI(ctx, func(ci reports.Reader) (err error) {
			name, err = repositories.CurrentName(ctx, ci, scope.Repository)
			return err
		})
		return name, err
	})
	if err != nil {
		return amount, err
	}

	costs, err := remember(r.ciCosts, spanOf(period), func() (map[ciScope]Amount, error) {
		rows, err := r.CIRows(ctx, period)
		return sumByScope(rows), err
	})
	return costs[ciScope{provider: scope.Provider, repository: repository}], err
}

// sumByScope adds each row to every scope that covers it.
func sumByScope(rows []reports.Row) map[ciScope]Amount {
	costs := map[ciScope]Amount{}
	for _, row := range rows {
		for _, provider := range slices.Compact([]string{"", row.Provider}) {
			for _, repository := range slices.Compact([]string{"", row.Repository}) {
				scope := ciScope{provider: provider, repository: repository}
				costs[scope] = costs[scope].Add(Amount{Cost: row.Cost, Unpriced: row.Unpriced})
			}
		}
	}
	return costs
}

// Running returns the runs that are accruing cost now.
func (r *Reader) Running(ctx context.Context) (iter.Seq[sandbox.Run], error) {
	open, err := r.OpenRuns(ctx)
	if err != nil {
		return nil, err
	}
	return func(yield func(sandbox.Run) bool) {
		for run := range open {
			if run.ChargeAt(r.Now).IsRunning() && !yield(run) {
				return
			}
		}
	}, nil
}

func remember[K comparable, V any](known map[K]V, key K, read func() (V, error)) (V, error) {
	if value, found := known[key]; found {
		return value, nil
	}
	value, err := read()
	if err == nil {
		known[key] = value
	}
	return value, err
}
