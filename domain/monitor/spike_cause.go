package monitor

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// tagsConsidered is as many as one sandbox can have.
const tagsConsidered = 20

var (
	// tellingKeys say who is spending, the most telling first.
	tellingKeys = []string{"customer", "tenant", "agent", "team", "project", "user"}
	// idKey matches the keys that name one piece of work, which tell a reader little.
	idKey = regexp.MustCompile(`^((run|task|job|session|request|trace|sandbox)[-_. ]?(id)?|id|uuid)$`)
	// idSuffix is the end of a key such as customer_id, which is as telling as customer.
	idSuffix = regexp.MustCompile(`[-_. ]?(id|name)$`)
)

// Cause is the tag, or the workflow, that is behind a spike.
type Cause struct {
	Tag        sandbox.Tag
	Repository string
	Workflow   routing.Workflow
	// Cost is its part of the spike's.
	Cost pricing.Money
}

// suspect is a possible Cause, and the most that it cost at the same time a day or a week earlier.
type suspect struct {
	Cause
	before pricing.Money
}

// chooseCause returns the suspect that best accounts for a rise in cost, or zero if none accounts for half of it.
func chooseCause(suspects []suspect, rise pricing.Money) Cause {
	suspects = slices.DeleteFunc(slices.Clone(suspects), func(s suspect) bool { return s.Cost-s.before < rise/2 })
	isID := func(s suspect) bool { return idKey.MatchString(domain.Normalize(s.Tag.Key)) }
	if telling := slices.DeleteFunc(slices.Clone(suspects), isID); len(telling) > 0 {
		suspects = telling
	}
	if len(suspects) == 0 {
		return Cause{}
	}

	// The best fit holds all of the rise and nothing else, unlike a tag that every sandbox has. Near ties go by the key.
	misfit := func(s suspect) pricing.Money { return max(rise-(s.Cost-s.before), 0) + s.before }
	best := slices.Min(domain.Map(suspects, misfit))
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return misfit(s) > best+rise/5 })
	return slices.MinFunc(suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(keyRank(a.Tag.Key), keyRank(b.Tag.Key)), cmp.Compare(misfit(a), misfit(b)), a.Tag.Compare(b.Tag),
			cmp.Compare(a.Repository, b.Repository), cmp.Compare(a.Workflow.Key(), b.Workflow.Key()))
	}).Cause
}

func keyRank(key string) int {
	if rank := slices.Index(tellingKeys, idSuffix.ReplaceAllString(domain.Normalize(key), "")); rank >= 0 {
		return rank
	}
	return len(tellingKeys)
}

func findCause(ctx context.Context, r *spend.Reader, spike Spike) (Cause, error) {
	read := tagSuspects
	if spike.Product == spend.CI {
		read = workflowSuspects
	}
	earlier := domain.Map([]int{1, 7}, func(days int) domain.Period {
		from := spike.Period.From.AddDate(0, 0, -days)
		return domain.Period{From: from, To: from.Add(spike.Period.To.Sub(spike.Period.From))}
	})

	rise := spike.Cost - spike.Usual
	suspects, err := read(ctx, r, spike.Period, earlier, rise/2)
	return chooseCause(suspects, rise), err
}

func tagSuspects(ctx context.Context, r *spend.Reader, period domain.Period, earlier []domain.Period, atLeast pricing.Money) ([]suspect, error) {
	rows, err := r.Sandboxes(period, sandbox.Filter{}).TopTags(ctx, tagsConsidered)
	var suspects []suspect
	for _, row := range rows {
		if row.Cost < atLeast {
			break
		}
		s := suspect{Cause: Cause{Tag: row.Tag, Cost: row.Cost}}
		for _, then := range earlier {
			amount, err := r.Cost(ctx, spend.Scope{Product: spend.Sandboxes, Tag: row.Tag}, then)
			if err != nil {
				return nil, err
			}
			s.before = max(s.before, amount.Cost)
		}
		suspects = append(suspects, s)
	}
	return suspects, err
}

func workflowSuspects(ctx context.Context, r *spend.Reader, period domain.Period, earlier []domain.Period, atLeast pricing.Money) ([]suspect, error) {
	var costs []map[Cause]pricing.Money
	for _, p := range append([]domain.Period{period}, earlier...) {
		rows, err := r.CIRows(ctx, p)
		if err != nil {
			return nil, err
		}
		byWorkflow := map[Cause]pricing.Money{}
		for _, row := range rows {
			byWorkflow[Cause{Repository: row.Repository, Workflow: row.Workflow}] += row.Cost
		}
		costs = append(costs, byWorkflow)
	}

	var suspects []suspect
	for workflow, cost := range costs[0] {
		if cost >= atLeast {
			s := suspect{Cause: workflow}
			s.Cost = cost
			for _, then := range costs[1:] {
				s.before = max(s.before, then[workflow])
			}
			suspects = append(suspects, s)
		}
	}
	return suspects, nil
}
