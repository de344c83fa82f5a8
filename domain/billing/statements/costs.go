package statements

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autopilot/domain"
)

// maxStatements is the most that one month can have. A key with more values is an id, and not a customer.
const maxStatements = 100_000

var errTooManyValues = domain.Invalid("group_by", "has more than 100,000 values in one month; choose a key that names a customer")

// costs reads one snapshot of a series' cost.
type costs interface {
	horizon(ctx context.Context) (domain.Horizon, error)
	// byGroup returns a statement of the usage alone for each group that has any run or job in a period.
	byGroup(ctx context.Context, period domain.Period) (map[Group]Statement, error)
	// itemized is byGroup with the Lines, which takes longer.
	itemized(ctx context.Context, period domain.Period) (map[Group]Statement, error)
	// present returns the group that an earlier statement's has become.
	present(ctx context.Context, billed Statement) (Group, error)
	// doubts returns those of a month. A repricing counts if it touches any of the billable time, which has the closed months too.
	doubts(ctx context.Context, period, billable domain.Period) ([]Doubt, error)
}

// lineSums merges lines into statements.
type lineSums map[Group]map[[2]string]Line

func (l lineSums) add(group Group, line Line) {
	if l[group] == nil {
		l[group] = map[[2]string]Line{}
	}
	key := [2]string{line.Provider, line.Size}
	sum := l[group][key]
	l[group][key] = Line{
		Provider: line.Provider, Size: line.Size,
		Count: sum.Count + line.Count, Unpriced: sum.Unpriced + line.Unpriced, RunMS: sum.RunMS + line.RunMS, Cost: sum.Cost + line.Cost,
	}
}

func (l lineSums) statements() map[Group]Statement {
	statements := make(map[Group]Statement, len(l))
	for group, lines := range l {
		s := Statement{Group: group}
		for _, line := range lines {
			s.Lines = append(s.Lines, line)
			s.Usage += line.Cost
			s.Unpriced += line.Unpriced
		}
		slices.SortFunc(s.Lines, func(a, b Line) int {
			return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Provider, b.Provider), strings.Compare(a.Size, b.Size))
		})
		statements[group] = s
	}
	return statements
}
