package retention

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing/statements"
	"autopilot/domain/spend"
)

// Plan is how far a product can be purged now.
type Plan struct {
	// Horizon is where the purge would reach. It is the present horizon unless Moves.
	Horizon domain.Horizon
	Moves   bool
	Hold    *Hold

	// Survey was taken up to Cutoff, which is as far as the setting asks.
	Survey Survey
	Cutoff time.Time
}

func (s *Service) plan(ctx context.Context, key Key, policy Policy) (plan Plan, err error) {
	purge, err := s.Store.Purge(ctx, key)
	if err != nil {
		return plan, err
	}
	plan = Plan{Horizon: purge.Horizon, Cutoff: policy.cutoff(s.Now())}
	if plan.Survey, err = s.Store.Survey(ctx, key, plan.Cutoff); err != nil {
		return plan, err
	}

	// Time in which nothing was ever stored is not closed, so that history can still be brought in.
	if !plan.Cutoff.After(plan.Horizon.Time) || plan.Horizon.IsZero() && !plan.Survey.HasRecords {
		return plan, nil
	}
	if plan.Survey.Repricing {
		plan.Hold = &Hold{Reason: Repricing}
		return plan, nil
	}

	reach := plan.Cutoff
	month, err := s.Statements.FirstUnsettled(ctx, key.OrgID, key.Product, plan.Cutoff)
	if err != nil {
		return plan, err
	}
	if month != nil {
		reach, plan.Hold = month.From, holdFor(*month)
		upToMonth, err := s.Store.Survey(ctx, key, reach)
		if err != nil || plan.Horizon.IsZero() && !upToMonth.HasRecords {
			return plan, err
		}
	}

	if plan.Moves = reach.After(plan.Horizon.Time); plan.Moves {
		plan.Horizon = domain.Horizon{Time: reach}
	}
	return plan, nil
}

func holdFor(month statements.Unsettled) *Hold {
	hold := &Hold{Reason: MonthNotClosed, Month: month.Month, GroupBy: month.GroupBy}
	if month.Adjusted {
		hold.Reason = UnbilledAdjustment
	} else if month.Closed {
		hold.Reason = MonthPartlyKept
	}
	return hold
}

// Preview is what a setting would do to one product at once.
type Preview struct {
	Product spend.Product
	// Horizon is zero if nothing more would be purged yet.
	Horizon domain.Horizon
	// Count is about how many sandboxes or jobs would be deleted, and Unfinished how many runs would spare theirs.
	Count      int64
	Unfinished int64
	Hold       *Hold
}

// Preview returns what keeping some days would delete. It changes nothing.
func (s *Service) Preview(ctx context.Context, caller account.Caller, days int) (previews []Preview, err error) {
	if err := caller.RequireReader(); err != nil {
		return nil, err
	}
	if err := checkDays(days); err != nil {
		return nil, err
	}

	for _, product := range Products {
		key := Key{OrgID: caller.Org.ID, Product: product}
		plan, err := s.plan(ctx, key, Policy{Days: days, Zone: caller.Org.Zone})
		if err != nil {
			return nil, err
		}

		preview := Preview{Product: product, Hold: plan.Hold}
		if plan.Moves {
			preview.Horizon = plan.Horizon
			if preview.Count, err = s.Store.Count(ctx, key, plan.Horizon.Time); err != nil {
				return nil, err
			}
			if preview.Unfinished, err = s.Store.Unfinished(ctx, key, plan.Horizon.Time); err != nil {
				return nil, err
			}
		}
		previews = append(previews, preview)
	}
	return previews, nil
}
