package budget

import (
	"context"

	"autopilot/domain/spend"
)

// manyValues is how many budgets on the values of one tag key make it quicker to read all of its values at once.
const manyValues = 20

// prefetch reads whole each tag key that many budgets name values of. A spend.Reader cannot know that many will be asked
// for, and would read the first of them one by one, each time going through every running sandbox.
func (r statusReader) prefetch(ctx context.Context, budgets []Budget) error {
	counts := map[meterKey]int{}
	for _, b := range budgets {
		if b.TagValue == "" {
			continue
		}
		counts[b.meterKey()]++
		if counts[b.meterKey()] != manyValues {
			continue
		}

		span := b.Period.Around(r.spend.Now.In(r.set.Zone))
		if _, err := r.spend.ByValue(ctx, b.Provider, b.TagKey, span); err != nil {
			return err
		}
		pace, err := r.spend.Pace(ctx, spend.Sandboxes, span)
		if err != nil {
			return err
		}
		if _, err := r.spend.ByValue(ctx, b.Provider, b.TagKey, pace.Period); err != nil {
			return err
		}
	}
	return nil
}
