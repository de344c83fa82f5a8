package statements

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

// closedMonth is an earlier month of a series, and what has been billed for it so far.
type closedMonth struct {
	Closing
	billed  map[Group]pricing.Money
	markups map[Group]Percent // of the groups that had a statement
}

// history is a series' closed months, oldest first, with each group under its present name.
// It leaves out those that begin in purged time, which bring no further adjustment.
type history struct {
	months []closedMonth
	// repositoryIDs are those of the groups that have one.
	repositoryIDs map[Group]int64
}

func newHistory(ctx context.Context, c costs, closed []Sheet) (history, error) {
	h := history{repositoryIDs: map[Group]int64{}}
	billed := map[billing.Month]map[Group]pricing.Money{}
	for _, sheet := range closed {
		month := closedMonth{Closing: sheet.Closing, billed: map[Group]pricing.Money{}, markups: map[Group]Percent{}}
		var err error
		if month.Markups, err = month.Markups.underPresentNames(ctx, c); err != nil {
			return h, err
		}
		billed[month.Month] = month.billed
		h.months = append(h.months, month)

		for _, s := range sheet.Statements {
			group, err := c.present(ctx, s)
			if err != nil {
				return h, err
			}
			month.billed[group] += s.Usage
			month.markups[group] = s.Markup
			for _, adjustment := range s.Adjustments {
				billed[adjustment.Month][group] += adjustment.Amount
			}
			if s.RepositoryID != 0 {
				h.repositoryIDs[group] = s.RepositoryID
			}
		}
	}

	horizon, err := c.horizon(ctx)
	h.months = slices.DeleteFunc(h.months, func(m closedMonth) bool { return horizon.Hides(m.Period.From) })
	return h, err
}

// adjustments returns how each group's cost differs from what it has been billed, given that cost as it is now.
func (m closedMonth) adjustments(now map[Group]Statement) map[Group]Adjustment {
	differences := map[Group]pricing.Money{}
	for group, billed := range m.billed {
		differences[group] = -billed
	}
	for group, statement := range now {
		differences[group] += statement.Usage
	}

	adjustments := map[Group]Adjustment{}
	for group, difference := range differences {
		markup, hadStatement := m.markups[group]
		if !hadStatement {
			markup = m.Markups.For(group)
		}
		if difference != 0 {
			adjustments[group] = Adjustment{Month: m.Month, Amount: difference, Markup: markup}
		}
	}
	return adjustments
}

// draft works out a month's statements from its usage and the months before it.
func draft(ctx context.Context, c costs, closing Closing, usage map[Group]Statement, closed []Sheet) (Sheet, error) {
	h, err := newHistory(ctx, c, closed)
	if err != nil {
		return Sheet{}, err
	}
	doubts, err := allDoubts(ctx, c, closing.Period, h.months)
	if err != nil {
		return Sheet{}, err
	}
	if closing.Markups, err = closing.Markups.underPresentNames(ctx, c); err != nil {
		return Sheet{}, err
	}

	byGroup := maps.Clone(usage)
	for _, month := range h.months {
		now, err := c.byGroup(ctx, month.Period)
		if err != nil {
			return Sheet{}, err
		}
		for group, adjustment := range month.adjustments(now) {
			s := byGroup[group]
			s.Adjustments = append(s.Adjustments, adjustment)
			byGroup[group] = s
		}
	}

	closing.Doubts = slices.Concat(doubts, doubtsOfGroups(usage), closing.Markups.doubts(byGroup))
	sheet := Sheet{Closing: closing}
	for group, s := range byGroup {
		s.Group = group
		s.Markup = closing.Markups.For(group)
		s.RepositoryID = cmp.Or(s.RepositoryID, h.repositoryIDs[group])
		sheet.Statements = append(sheet.Statements, s)
	}
	slices.SortFunc(sheet.Statements, func(a, b Statement) int {
		return cmp.Or(domain.TrueFirst(a.Tagged, b.Tagged), strings.Compare(a.Value, b.Value))
	})
	return sheet, cmp.Or(checkSize(sheet.Statements), closing.Markups.checkValues(sheet.Statements))
}

// checkSize refuses statements that come to too much once they are marked up, since a closed month can never be corrected.
func checkSize(statements []Statement) error {
	var all pricing.Money
	add := func(amount pricing.Money, markup Percent) {
		all = all.Plus(amount.Abs().Times(1 + markup.Number()/100))
	}
	for _, s := range statements {
		add(s.Usage, s.Markup)
		for _, adjustment := range s.Adjustments {
			add(adjustment.Amount, adjustment.Markup)
		}
	}
	return all.Check()
}
