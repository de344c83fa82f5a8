package reports

import (
	"context"
	"slices"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/pricing"
)

// Purged returns the horizon if a period begins in purged time, where most decisions are gone.
// Ask after reading, since the horizon moves before any is deleted.
func (s *Service) Purged(ctx context.Context, caller account.Caller, query domain.PeriodQuery) (domain.Horizon, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (domain.Horizon, error) {
		period, err := query.Resolve(caller.Org.Zone, s.now())
		if err != nil {
			return domain.Horizon{}, err
		}
		horizon, err := r.Horizon(ctx)
		return horizon.Within(period), err
	})
}

// explainPurged adds to an error of CodeNotFound that the thing may have been purged.
func explainPurged(ctx context.Context, r Reader, caller account.Caller, cause error) error {
	if domain.CodeOf(cause) != domain.CodeNotFound {
		return cause
	}
	horizon, err := r.Horizon(ctx)
	if err != nil {
		return err
	}
	return horizon.Explain(cause, caller.Org.Zone)
}

// PurgedSum returns what is kept of a job once it is purged. Like a report, it counts a routing job's time but not its outcome.
func PurgedSum(facets Facets, c *Charge) Row {
	var stats Stats
	if c.Ran {
		stats.count(c)
	}

	sum := Row{Group: Group{Provider: facets.Provider}, Totals: c.Totals, Stats: Stats{Billed: stats.Billed}}
	if !facets.IsRouting {
		sum.Stats.Finished = stats.Finished
		sum.Stats.Failed = stats.Failed
	}
	return sum
}

// AddToProvider adds a sum to the row of its provider. That row is left with no percentiles, since those cannot be added up.
func AddToProvider(rows []Row, sum Row) []Row {
	i := slices.IndexFunc(rows, func(row Row) bool { return row.Provider == sum.Provider })
	if i < 0 {
		return append(rows, sum)
	}
	rows[i].Totals = rows[i].Plus(sum.Totals, 1)
	rows[i].Stats.addPurged(sum.Stats)
	return rows
}

func (s *Stats) addPurged(other Stats) {
	s.add(other)
	s.Run, s.Wait = Spread{}, Spread{}
}

// purgedPart is the part of a report's period that is in purged time.
type purgedPart struct {
	horizon  domain.Horizon // zero if there is no such part
	byBucket [][]Row        // a row for each provider
	kept     domain.Period  // the rest of the period
}

func readPurged(ctx context.Context, r Reader, period domain.Period, filter Filter) (part purgedPart, err error) {
	horizon, err := r.Horizon(ctx)
	if err != nil {
		return part, err
	}
	part.horizon = horizon.Within(period)

	buckets := period.Buckets()
	part.byBucket = make([][]Row, len(buckets))
	part.kept, err = r.EachPurgedSum(ctx, period, filter, func(at time.Time, sum Row) {
		i := sort.Search(len(buckets), func(i int) bool { return at.Before(buckets[i].To) })
		part.byBucket[i] = AddToProvider(part.byBucket[i], sum)
	})
	return part, err
}

func (p purgedPart) keptCharges(ctx context.Context, r Reader, filter Filter) (Charges, error) {
	if !p.kept.From.Before(p.kept.To) {
		return Charges{Each: func(func(int, *Charge)) error { return nil }}, nil
	}
	return r.Charges(ctx, p.kept, filter)
}

// addTo completes a report of the kept part.
func (p purgedPart) addTo(report *Report) {
	report.Purged = p.horizon
	for i, sums := range p.byBucket {
		for _, sum := range sums {
			report.Totals = report.Totals.Plus(sum.Totals, 1)
			report.Stats.addPurged(sum.Stats)
			report.ByProvider = AddToProvider(report.ByProvider, sum)
			report.Trend[i].Stats.addPurged(sum.Stats)
			addCost(report.Series[i].ByProvider, sum)
		}
	}
	report.ByProvider = mostExpensiveFirst(report.ByProvider)
}

func addCost(byProvider map[string]pricing.Money, sum Row) {
	if sum.Cost != 0 {
		byProvider[sum.Provider] += sum.Cost
	}
}
