// Package statements closes months. A closed month's statements never change: whatever changes in it later is billed as an
// adjustment on the statements of the next month that is closed.
//
// An adjustment is not tracked as events arrive. At each closing it is what an earlier month costs now, less all that has been
// billed for it. So it covers every cause of a change, and the sum of all statements cannot drift from the report.
package statements

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// ByRepository is what CI's statements are grouped by.
const ByRepository = "repository"

// Series is one way of splitting one product's cost. Each closes its own months, in order.
type Series struct {
	Product spend.Product
	GroupBy string // a tag key, or ByRepository
}

// Group is whom a statement is for: a tag's value or a repository. The zero Group is the runs that lack the tag.
type Group struct {
	Value  string
	Tagged bool
}

// Closing is one month of a Series.
type Closing struct {
	Series
	Month billing.Month
	// Period starts where the month before ended, even if the organization's zone has changed since.
	Period  domain.Period
	Markups Markups
	Doubts  []Doubt

	// These are zero in a preview.
	ID          string
	FirstNumber int64
	Count       int64 // of its statements
	ClosedAt    time.Time
	ClosedBy    string
}

// Sheet is a Closing and its statements, in order of value and with the untagged last.
type Sheet struct {
	Closing
	Statements []Statement
}

// Statement is what one Group owes for a month.
type Statement struct {
	Number int64 // zero in a preview
	Group
	// RepositoryID lets a later month find the repository under another name. It is zero if it is not known.
	RepositoryID int64

	Usage pricing.Money
	// Unpriced counts the runs or jobs that are missing from Usage.
	Unpriced    int64
	Markup      Percent
	Lines       []Line // they add up to Usage, and only a closed month has them
	Adjustments []Adjustment
}

// Line is a month's usage of one size or runner on one provider.
type Line struct {
	Provider string
	Size     string
	Count    int64 // of runs or jobs
	Unpriced int64
	RunMS    int64
	Cost     pricing.Money
}

// Adjustment is what has changed in an earlier month since it was last billed.
type Adjustment struct {
	Month  billing.Month
	Amount pricing.Money
	Markup Percent // that month's
}

// Amounts are the figures of one statement, or the sums of many.
type Amounts struct {
	Usage, Adjustments, Markup pricing.Money
	// Total is in whole cents.
	Total pricing.Money
}

// Amounts returns the statement's figures.
func (s Statement) Amounts() Amounts {
	a := Amounts{Usage: s.Usage, Markup: s.Markup.Of(s.Usage)}
	for _, adjustment := range s.Adjustments {
		a.Adjustments += adjustment.Amount
		a.Markup += adjustment.Markup.Of(adjustment.Amount)
	}
	a.Total = toCents(a.Usage + a.Adjustments + a.Markup)
	return a
}

// Rounding returns what rounding to cents added.
func (a Amounts) Rounding() pricing.Money {
	return a.Total - a.Usage - a.Adjustments - a.Markup
}

// Sum returns the amounts of all of the statements.
func (s Sheet) Sum() (sum Amounts) {
	for _, statement := range s.Statements {
		a := statement.Amounts()
		sum = Amounts{Usage: sum.Usage + a.Usage, Adjustments: sum.Adjustments + a.Adjustments, Markup: sum.Markup + a.Markup, Total: sum.Total + a.Total}
	}
	return sum
}

// Version changes whenever a statement's total or markup does.
func (s Sheet) Version() string {
	figures := domain.Map(s.Statements, func(s Statement) []any { return []any{s.Group, s.Markup, s.Amounts().Total} })
	return domain.Version([]any{s.Period.From.UnixMilli(), s.Period.To.UnixMilli(), s.Markups, figures})
}

// toCents rounds half a cent away from zero.
func toCents(amount pricing.Money) pricing.Money {
	if amount < 0 {
		return -toCents(-amount)
	}
	return (amount + pricing.Cent/2) / pricing.Cent * pricing.Cent
}
