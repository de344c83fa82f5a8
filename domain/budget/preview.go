package budget

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// allowancesShown is how many of the most expensive a Preview lists.
const allowancesShown = 5

// Preview is what a budget's limit in dollars would have done. It covers the budget's whole periods from the start of last
// month until now. A limit on running sandboxes is not replayed.
type Preview struct {
	Budget
	Span  domain.Period
	Total spend.Amount
	// Used counts the allowances in which anything was spent, Near those that reached 80%, and Exceeded those that reached 100%.
	Used     int
	Near     int
	Exceeded int
	// Over is what was spent beyond the limit, which is about what a blocking budget would have refused.
	Over    pricing.Money
	Highest []Allowance
}

// Allowance is one period of a budget, for one tag value if each has its own.
type Allowance struct {
	Span  domain.Period
	Value string
	Spent pricing.Money
}

// Preview replays a budget over the recent past, and saves nothing. It needs neither a name nor a limit, so that it can help
// to choose one.
func (s *Service) Preview(ctx context.Context, caller account.Caller, input Input) (Preview, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Preview{}, err
	}
	input.Name = "preview"
	hasLimit := input.LimitUSD != nil || input.MaxRunning != nil
	if !hasLimit {
		input.LimitUSD = new(1.0) // only so that the rest can be parsed
	}
	b, err := s.parse(ctx, caller, input)
	if err != nil {
		return Preview{}, err
	}
	if !hasLimit {
		b.Limit = 0
	}
	set, err := s.setFor(ctx, caller, b)
	if err != nil {
		return Preview{}, err
	}

	preview := Preview{Budget: b}
	err = s.spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) error {
		now := r.Now.In(set.Zone)
		preview.Span = domain.Period{From: b.Period.Around(domain.MonthOffset(now, -1)).From, To: b.Period.Around(now).To}
		for span := b.Period.Around(preview.Span.From); span.From.Before(preview.Span.To); span = b.Period.Around(span.To) {
			amounts, err := set.amounts(ctx, r, b, span)
			if err != nil {
				return err
			}
			preview.add(span, amounts)
		}
		return nil
	})
	return preview, err
}

func (p *Preview) add(span domain.Period, amounts map[string]spend.Amount) {
	for value, amount := range amounts {
		p.Total = p.Total.Add(amount)
		if amount.Cost == 0 {
			continue
		}
		p.Used++
		p.Highest = append(p.Highest, Allowance{Span: span, Value: value, Spent: amount.Cost})
		if p.IsNear(amount.Cost) {
			p.Near++
		}
		if p.IsExceededBy(amount.Cost) {
			p.Exceeded++
			p.Over += amount.Cost - p.Limit
		}
	}

	slices.SortFunc(p.Highest, func(a, b Allowance) int {
		return cmp.Or(cmp.Compare(b.Spent, a.Spent), b.Span.From.Compare(a.Span.From), strings.Compare(a.Value, b.Value))
	})
	p.Highest = p.Highest[:min(len(p.Highest), allowancesShown)]
}
