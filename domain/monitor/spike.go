package monitor

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// spikeGap joins the bursts of one night.
const spikeGap = 3 * time.Hour

// Spike is an hour in which sandboxes, or CI, cost several times what they usually do in that hour.
type Spike struct {
	Product spend.Product
	// Period is the hour, or as much of it as has passed.
	Period domain.Period
	Cost   pricing.Money
	// Usual is the median cost of the whole hour over the last 7 days.
	Usual pricing.Money
	// Cause is zero if no one tag or workflow is behind it.
	Cause Cause
}

// InProgress reports whether the hour has yet to end.
func (s Spike) InProgress() bool {
	return s.Period.To.Sub(s.Period.From) < time.Hour
}

type spikeHour struct {
	orgID   string
	product spend.Product
	start   int64
	zone    string
}

// CheckSpikes raises spend.spike. It reads nothing later than the clock, so it can replay the past.
// Each product is judged by itself, or the larger would hide a spike in the smaller, and a new one would look like a spike.
func (s *Service) CheckSpikes(ctx context.Context, org account.Organization) error {
	// An import brings the newest jobs first, which would look like a spike until the weeks before them have come too.
	importing, err := s.deps.Imports.IsImportingSince(ctx, org.ID, s.deps.Now().Add(-historyWeeks*week-day))
	if err != nil {
		return err
	}
	products := []spend.Product{spend.Sandboxes}
	if !importing {
		products = append(products, spend.CI)
	}

	var conditions []condition
	err = s.deps.Spend.Read(ctx, org.ID, func(r *spend.Reader) error {
		for _, product := range products {
			spike, found, err := s.findSpike(ctx, r, org, product)
			if err != nil {
				return err
			}
			if found {
				conditions = append(conditions, s.spikeCondition(spike))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.raise(ctx, org.ID, conditions)
}

// findSpike judges the hour so far, and then the last whole hour, whose reports may have come late.
func (s *Service) findSpike(ctx context.Context, r *spend.Reader, org account.Organization, product spend.Product) (Spike, bool, error) {
	first, err := r.FirstSpend(ctx, product)
	now := r.Now.In(org.Zone)
	hour := hourOf(now)
	if err != nil || !(spikeRule{hour: hour, first: first}).canJudge() {
		return Spike{}, false, err
	}

	periods := []domain.Period{hourFrom(hour.Add(-time.Hour))}
	if now.After(hour) {
		periods = append(periods, domain.Period{From: hour, To: now})
	}
	costs, err := r.CostsIn(ctx, product, periods)
	if err != nil {
		return Spike{}, false, err
	}

	for i, period := range slices.Backward(periods) {
		rule := spikeRule{hour: period.From, first: first}
		key := spikeHour{orgID: org.ID, product: product, start: rule.hour.Unix(), zone: org.Zone.String()}
		// A remembered threshold only rules a spike out. Late reports of the past may have raised it since.
		threshold, known := s.spikeThresholds.get(key, now)
		if costs[i] < minSpikeExcess || (known && costs[i] < threshold) || !rule.canJudge() {
			continue
		}

		base, err := readBaseline(ctx, r, product, rule)
		if err != nil {
			return Spike{}, false, err
		}
		s.spikeThresholds.put(key, base.threshold, now, 2*time.Hour)
		if costs[i] >= base.threshold {
			spike := Spike{Product: product, Period: period, Cost: costs[i], Usual: base.usual}
			spike.Cause, err = findCause(ctx, r, spike)
			return spike, true, err
		}
	}
	return Spike{}, false, nil
}

func readBaseline(ctx context.Context, r *spend.Reader, product spend.Product, rule spikeRule) (baseline, error) {
	hours := rule.history()
	amounts, err := r.CostsIn(ctx, product, hours)
	if err != nil {
		return baseline{}, err
	}
	costs := hourlyCosts{}
	for i, hour := range hours {
		costs[hour.From.Unix()] = amounts[i]
	}
	return rule.baseline(costs), nil
}

func (s *Service) spikeCondition(spike Spike) condition {
	cause := spike.Cause
	data := map[string]any{
		"product": spike.Product, "period_start": spike.Period.From, "period_end": spike.Period.To, "spent_usd": spike.Cost,
		"usual_usd": spike.Usual, "tag_key": domain.OrNil(cause.Tag.Key), "tag_value": nil,
		"repository": domain.OrNil(cause.Repository), "workflow": domain.OrNil(cause.Workflow.Key()),
	}
	if cause.Tag.Key != "" {
		data["tag_value"] = cause.Tag.Value
	}
	return condition{
		Message: s.deps.Wording.Spike(spike), alertType: alert.SpendSpike, subject: "spike " + string(spike.Product), gap: spikeGap,
		// The first alert comes partway through an hour, so a mere doubling would make two of every spike.
		hourly: spike.Cost, escalation: 10, cost: spike.Cost, data: data,
	}
}
