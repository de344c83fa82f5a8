package sandboxstore

import (
	"context"
	"sort"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

func (r *report) addLive(ctx context.Context, totals bucketTotals, buckets []domain.Period) error {
	// Runs come grouped by kind, and most lie within one bucket, so long stretches of them can be added as one.
	var stretch struct {
		bucket int
		facets *sandbox.Facets
		sandbox.Sums
	}
	flush := func() {
		if stretch.facets != nil {
			totals.add(stretch.bucket, stretch.facets.Provider, stretch.facets.StartedTotals(stretch.Sums))
		}
		stretch.Sums = sandbox.Sums{}
	}
	defer flush()

	spans := domain.Map(buckets, db.SpanOf)
	return r.eachLive(ctx, func(run *liveRun) {
		first := sort.Search(len(spans), func(i int) bool { return spans[i].To > run.startedAt })
		if first < len(spans) && run.liesIn(spans[first]) {
			if first != stretch.bucket || run.facets != stretch.facets {
				flush()
				stretch.bucket, stretch.facets = first, run.facets
			}
			stretch.Sums = stretch.Plus(run.Sums)
			return
		}
		for i := first; i < len(spans) && spans[i].From <= run.endsAt(); i++ {
			totals.add(i, run.facets.Provider, run.charge().TotalsIn(buckets[i], r.Basis))
		}
	})
}

// eachLiveUsage visits what each live run adds to the period.
func (r *report) eachLiveUsage(ctx context.Context, visit func(packedTags, sandbox.Usage)) error {
	span := r.span()
	return r.eachLive(ctx, func(run *liveRun) {
		if run.liesIn(span) {
			visit(run.tags, run.facets.StartedUsage(run.Sums))
		} else {
			visit(run.tags, run.charge().TotalsIn(r.Period, r.Basis).Usage)
		}
	})
}

// eachLive visits the live runs that the filter admits, and that may count in the period.
func (r *report) eachLive(ctx context.Context, visit func(*liveRun)) error {
	runs, err := r.live.chargedAt(ctx, r, r.OrgID, r.Now)
	span, byFacetsOnly := r.span(), r.hasFacetFilterOnly()

	var judged *sandbox.Facets
	var isAdmitted bool
	for i := range runs {
		run := &runs[i]
		if run.facets != judged {
			judged, isAdmitted = run.facets, r.Filter.AdmitsFacets(*run.facets)
		}
		if isAdmitted && run.startedAt < span.To && run.endsAt() >= span.From && (byFacetsOnly || r.admitsNames(run)) {
			visit(run)
		}
	}
	return err
}

func (r *report) admitsNames(run *liveRun) bool {
	filter := &r.Filter
	if filter.Tag.Key != "" {
		if value, found := run.tags.value(filter.Tag.Key); !found || value != filter.Tag.Value {
			return false
		}
	}
	return (filter.SandboxID == "" || filter.SandboxID == run.id) && contains(run.id, filter.Search)
}
