package statements

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Percent is a markup in millionths, so that it is applied exactly: 25% is 250,000.
type Percent int64

const (
	whole      Percent = 1_000_000
	onePercent         = whole / 100

	maxPercent      = 1000
	maxValueMarkups = 10_000
)

// Of returns the markup on an amount, with half a billionth of a dollar rounded away from zero. An amount and its reversal
// therefore have markups that cancel.
func (p Percent) Of(amount pricing.Money) pricing.Money {
	if amount < 0 {
		return -p.Of(-amount)
	}
	const unit = pricing.Money(whole)
	return amount/unit*pricing.Money(p) + (amount%unit*pricing.Money(p)+unit/2)/unit
}

// Number returns the markup as a number of percent.
func (p Percent) Number() float64 {
	return float64(p) / float64(onePercent)
}

func (p Percent) String() string {
	return strconv.FormatFloat(p.Number(), 'f', -1, 64)
}

// Markups is a month's markup, and the values that have their own.
type Markups struct {
	Default Percent
	ByValue map[string]Percent
}

// For returns a group's markup.
func (m Markups) For(group Group) Percent {
	if own, found := m.ByValue[group.Value]; found && group.Tagged {
		return own
	}
	return m.Default
}

func parseMarkups(in Input, product spend.Product, problems *domain.FieldErrors) Markups {
	var markups Markups
	var isValid bool
	if markups.Default, isValid = parsePercent(in.MarkupPercent); !isValid {
		problems.Add("markup_percent", percentRule, maxPercent)
	}
	if len(in.Markups) > maxValueMarkups {
		problems.Add("markups", "must hold at most %d values", maxValueMarkups)
		return markups
	}

	markups.ByValue = map[string]Percent{}
	for _, typed := range slices.Sorted(maps.Keys(in.Markups)) {
		value := typed
		if product == spend.CI {
			value = domain.Normalize(typed)
		}
		percent, isValid := parsePercent(in.Markups[typed])
		earlier, isRepeated := markups.ByValue[value]
		switch {
		case len(value) > sandbox.MaxTagValueBytes || !domain.IsValidText(value):
			problems.Add("markups", "%q cannot be a tag's value or a repository", domain.Truncate(value, 40))
		case !isValid:
			problems.Add("markups", "that of %q "+percentRule, value, maxPercent)
		case isRepeated && earlier != percent:
			problems.Add("markups", "%q is given twice", value)
		default:
			markups.ByValue[value] = percent
			continue
		}
		break
	}
	return markups
}

const percentRule = "must be from 0 to %d, with at most four decimals"

func parsePercent(number float64) (p Percent, isValid bool) {
	if !(number >= 0 && number <= maxPercent) {
		return 0, false
	}
	p = Percent(math.Round(number * float64(onePercent)))
	return p, p.Number() == number
}

// checkValues refuses a markup that misses its value by letter case or spaces alone, since that value would get the default.
func (m Markups) checkValues(statements []Statement) error {
	hasStatement := map[string]bool{}
	withoutOwn := map[string]string{}
	for _, s := range statements {
		hasStatement[s.Value] = true
		if _, hasOwn := m.ByValue[s.Value]; !hasOwn && s.Tagged {
			withoutOwn[domain.Normalize(s.Value)] = s.Value
		}
	}
	for _, value := range slices.Sorted(maps.Keys(m.ByValue)) {
		if meant, found := withoutOwn[domain.Normalize(value)]; found && !hasStatement[value] {
			return domain.Invalid("markups", "%q has no statement, but %q has; write it exactly so", value, meant)
		}
	}
	return nil
}
