package statements

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// sandboxCosts splits sandboxes by a tag key.
type sandboxCosts struct {
	reader     *spend.Reader
	key        string
	repricings []sandbox.Repricing
}

func (c sandboxCosts) horizon(ctx context.Context) (domain.Horizon, error) {
	return c.reader.Horizon(ctx)
}

func (c sandboxCosts) byGroup(ctx context.Context, period domain.Period) (map[Group]Statement, error) {
	all, err := c.totals(ctx, period, sandbox.Filter{})
	if err != nil {
		return nil, err
	}

	statements := map[Group]Statement{}
	add := func(group Group, usage sandbox.Usage) {
		statements[group] = Statement{Group: group, Usage: usage.Cost, Unpriced: usage.AllUnpriced()}
	}
	rest := all.Usage
	err = c.reader.Sandboxes(period, sandbox.Filter{}).EachGroup(ctx, sandbox.GroupPage{Key: c.key}, func(row sandbox.TagRow) error {
		if len(statements) == maxStatements {
			return errTooManyValues
		}
		add(Group{Value: row.Value, Tagged: true}, row.Usage)
		rest = rest.Sub(row.Usage)
		return nil
	})
	if rest.AllRuns() > 0 {
		add(Group{}, rest)
	}
	return statements, err
}

func (c sandboxCosts) itemized(ctx context.Context, period domain.Period) (map[Group]Statement, error) {
	// The rollups tell whether there are too many values before every run is read.
	if _, err := c.byGroup(ctx, period); err != nil {
		return nil, err
	}
	lines, err := c.reader.Sandboxes(period, sandbox.Filter{}).Lines(ctx, c.key)
	sums := lineSums{}
	for _, line := range lines {
		sums.add(Group{Value: line.Value, Tagged: line.Tagged}, Line{
			Provider: line.Provider, Size: sizeOf(line.Machine), Count: line.AllRuns(), Unpriced: line.AllUnpriced(), RunMS: line.RunMS, Cost: line.Cost,
		})
	}
	return sums.statements(), err
}

// sizeOf names a machine, and says so where its size was assumed.
func sizeOf(machine sandbox.Machine) string {
	if !machine.DefaultSize() {
		return machine.Name()
	}
	machine.Unsized = false
	return machine.Name() + " (assumed)"
}

func (sandboxCosts) present(_ context.Context, billed Statement) (Group, error) {
	return billed.Group, nil
}

func (c sandboxCosts) totals(ctx context.Context, period domain.Period, filter sandbox.Filter) (sum sandbox.Totals, err error) {
	byProvider, err := c.reader.Sandboxes(period, filter).Totals(ctx)
	for _, totals := range byProvider {
		sum = sum.Add(totals)
	}
	return sum, err
}
