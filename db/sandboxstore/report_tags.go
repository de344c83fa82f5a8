package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// Figures by tag come from the tag sums, unless the filter is one that they cannot apply. report_tag_rows.go has that case.

const costsByTag = "Costs by tag"

// taggedUsage is what one run adds to each of its tags.
type taggedUsage struct {
	tags packedTags
	sandbox.Usage
}

func (r *report) Tagged(ctx context.Context, key string) (total sandbox.Usage, err error) {
	if err := r.requireRuns(ctx, r.Period.From, costsByTag); err != nil {
		return total, err
	}
	if !r.hasFacetFilterOnly() {
		return r.taggedInRows(ctx, key)
	}
	if _, known := r.tagged[key]; !known {
		err = r.scanValues(ctx, key, "")(func(string, sandbox.Usage) {})
	}
	return r.tagged[key], err
}

func (r *report) EachGroup(ctx context.Context, page sandbox.GroupPage, visit func(sandbox.TagRow) error) error {
	if err := r.requireRuns(ctx, r.Period.From, costsByTag); err != nil {
		return err
	}
	rows, isSummed, err := r.groupsInSums(ctx, page)
	if err != nil {
		return err
	}
	if !isSummed {
		return r.eachGroupInRows(ctx, page, visit)
	}

	for _, row := range rows[min(page.Offset, len(rows)):] {
		row.Key = page.Key
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

// groupsInSums returns the values up to a page's end. It reports false if the tag sums cannot apply the filter, or there are too many to hold.
func (r *report) groupsInSums(ctx context.Context, page sandbox.GroupPage) ([]sandbox.TagRow, bool, error) {
	scan := r.scanValues(ctx, page.Key, page.Search)
	switch end := page.Offset + page.Limit; {
	case !r.hasFacetFilterOnly() || end > maxValuesHeld:
		return nil, false, nil
	case page.Limit == 0:
		return allValues(scan)
	default:
		rows, err := topValues(end, 0, scan)
		return rows, true, err
	}
}

// scanValues returns the scan of a key's values that contain some text. It notes the key's total on the way.
func (r *report) scanValues(ctx context.Context, key, search string) valueScan {
	return func(visit valueVisitor) error {
		var total sandbox.Usage
		add := func(value string, part sandbox.Usage) {
			total = total.Add(part)
			if contains(value, search) {
				visit(value, part)
			}
		}
		addRun := func(tags packedTags, usage sandbox.Usage) {
			if value, found := tags.value(key); found {
				add(value, usage)
			}
		}

		ragged, err := r.raggedRuns(ctx)
		if err != nil {
			return err
		}
		for _, run := range ragged {
			addRun(run.tags, run.Usage)
		}
		if err := r.eachAdjustment(ctx, addRun); err != nil {
			return err
		}
		if err := eachTagSum(ctx, r, r.OrgID, tagSeriesIn(key, r.span().Cover(tagWidths...)...), r.Filter.AdmitsFacets, add); err != nil {
			return err
		}
		r.tagged[key] = total
		return nil
	}
}

// raggedRuns returns the rolled-up runs that started in the parts of the period that are less than a bucket of the tag sums.
func (r *report) raggedRuns(ctx context.Context) ([]taggedUsage, error) {
	return r.ragged.get(func() (runs []taggedUsage, err error) {
		for _, span := range r.span().Cover(tagWidths...) {
			if span.Width > 0 {
				continue
			}
			query := r.startedIn(span).selecting(`r.tags, r.unpriced, CASE WHEN r.run_number = 1 THEN 1 ELSE 0 END AS sandboxes,
				r.ended_at - r.started_at AS run_ms, r.cost`).then("AND r.length_class > 0")
			err := db.Each(ctx, r, "list the runs at a period's ends", func(row spanningRow) error {
				row.Runs = 1
				tags, err := row.Tags.pack()
				runs = append(runs, taggedUsage{tags: tags, Usage: sandbox.Facets(row.facetsRow).StartedUsage(sandbox.Sums(row.sumsRow))})
				return err
			}, query.text, query.args...)
			if err != nil {
				return nil, err
			}
		}
		return runs, nil
	})
}

// eachAdjustment visits what the period has besides the rolled-up runs that started in it: the live runs, and the carry-overs.
func (r *report) eachAdjustment(ctx context.Context, visit func(packedTags, sandbox.Usage)) error {
	carried, err := r.carriedRuns(ctx)
	if err != nil {
		return err
	}
	for _, run := range carried {
		visit(run.tags, run.Usage)
	}
	return r.eachLiveUsage(ctx, visit)
}

// carriedRuns returns the carry-overs at both ends of the period.
func (r *report) carriedRuns(ctx context.Context) ([]taggedUsage, error) {
	if r.Basis != sandbox.BasisAccrued {
		return nil, nil
	}
	return r.carried.get(func() (runs []taggedUsage, err error) {
		add := func(row spanningRow, totals sandbox.Totals) error {
			tags, err := row.Tags.pack()
			runs = append(runs, taggedUsage{tags: tags, Usage: totals.Usage})
			return err
		}
		err = r.eachSpanning(ctx, r.Period.From, func(row spanningRow, carried sandbox.Sums) error {
			return add(row, sandbox.Facets(row.facetsRow).CarriedInTotals(carried))
		})
		if err != nil {
			return nil, err
		}
		err = r.eachSpanning(ctx, r.Period.To, func(row spanningRow, carried sandbox.Sums) error {
			return add(row, sandbox.CarriedOutTotals(carried))
		})
		return runs, err
	})
}
