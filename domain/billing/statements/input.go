package statements

import (
	"cmp"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

var products = []spend.Product{spend.Sandboxes, spend.CI}

// Input asks for a month's statements, as a caller writes it.
type Input struct {
	Month         string             `json:"month"`
	Product       string             `json:"product"`
	GroupBy       string             `json:"group_by"`
	MarkupPercent float64            `json:"markup_percent"`
	Markups       map[string]float64 `json:"markups"` // percent, by value
}

func (in Input) parse() (Closing, error) {
	var problems domain.FieldErrors
	c := Closing{Month: billing.ParseMonth("month", in.Month, &problems), Series: ParseSeries(in.Product, in.GroupBy, &problems)}
	if c.GroupBy == "" {
		problems.Add("group_by", "is needed: the tag key that names a customer")
	}
	c.Markups = parseMarkups(in, c.Product, &problems)
	return c, problems.Err()
}

// ParseMarkups returns the markups that a closing would have.
func (in Input) ParseMarkups() (Markups, error) {
	c, err := in.parse()
	return c.Markups, err
}

// ParseSeries reads a product, which is sandboxes if it is empty, and a tag key, which CI has no use for.
func ParseSeries(product, groupBy string, problems *domain.FieldErrors) Series {
	series := Series{Product: domain.ParseEnum("product", cmp.Or(strings.TrimSpace(product), string(spend.Sandboxes)), products, problems)}
	series.GroupBy = strings.TrimSpace(groupBy)
	switch {
	case series.Product == spend.CI:
		series.GroupBy = ByRepository
	case series.GroupBy != "" && !domain.IsName(series.GroupBy, sandbox.MaxTagKeyBytes):
		problems.Add("group_by", "must be a tag key, of at most %d bytes", sandbox.MaxTagKeyBytes)
	}
	return series
}

// after gives a month its period, if it is the one that follows a series' closed months. The first can be any.
func (c Closing) after(closed []Closing, zone *time.Location) (Closing, error) {
	c.Period = c.Month.Period(zone)
	if len(closed) == 0 {
		return c, nil
	}

	first, last := closed[0], closed[len(closed)-1]
	switch next := last.Month.Add(1); {
	case c.Month < first.Month:
		return c, domain.Errorf(domain.CodeConflict, "Months close in order, and the statements by %s began with %s.", c.GroupBy, first.Month.Name())
	case c.Month < next:
		return c, c.errClosed()
	case c.Month > next:
		return c, domain.Errorf(domain.CodeConflict, "Months close in order. Close %s first.", next.Name())
	}
	c.Period.From = last.Period.To.In(zone)
	return c, nil
}

func (c Closing) errClosed() error {
	return domain.Errorf(domain.CodeConflict, "%s is already closed by %s. Later changes are billed as adjustments.", c.Month.Name(), c.GroupBy)
}
