package sandbox

import (
	"cmp"
	"context"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Checked returns a reader that fails with pricing.ErrSumTooLarge where the rows of an answer add up to too much.
// Its callers can then add those rows up in any way.
func Checked(r ReportReader) ReportReader {
	return checkedReader{r}
}

type checkedReader struct{ ReportReader }

func (r checkedReader) Totals(ctx context.Context) (map[string]Totals, error) {
	byProvider, err := r.ReportReader.Totals(ctx)
	var all Totals
	for _, totals := range byProvider {
		all = all.Add(totals)
	}
	return byProvider, cmp.Or(err, all.Cost.Check(), all.Saved.Check())
}

func (r checkedReader) Costs(ctx context.Context, buckets []domain.Period) ([]map[string]pricing.Money, error) {
	costs, err := r.ReportReader.Costs(ctx, buckets)
	var all pricing.Money
	for _, byProvider := range costs {
		for _, cost := range byProvider {
			all = all.Plus(cost)
		}
	}
	return costs, cmp.Or(err, all.Check())
}

func (r checkedReader) EachGroup(ctx context.Context, page GroupPage, visit func(TagRow) error) error {
	var all pricing.Money
	return r.ReportReader.EachGroup(ctx, page, func(row TagRow) error {
		all = all.Plus(row.Cost)
		if err := all.Check(); err != nil {
			return err
		}
		return visit(row)
	})
}

func (r checkedReader) Tagged(ctx context.Context, key string) (Usage, error) {
	usage, err := r.ReportReader.Tagged(ctx, key)
	return usage, cmp.Or(err, usage.Cost.Check())
}

func (r checkedReader) Lines(ctx context.Context, tagKey string) ([]Line, error) {
	lines, err := r.ReportReader.Lines(ctx, tagKey)
	var all pricing.Money
	for _, line := range lines {
		all = all.Plus(line.Cost)
	}
	return lines, cmp.Or(err, all.Check())
}
