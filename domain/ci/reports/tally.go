package reports

import (
	"cmp"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// tally is a period's charges, read once and ready to be grouped in any way.
type tally struct {
	facets []Facets
	sums   []sum // for each of the facets
	// timed is false for the routing jobs, unless the report is about them. At a few seconds each, they would pull down every median.
	timed       []bool
	runs, waits []sample // ascending
	series      []pricing.Point
	trend       []TrendPoint
}

// sum is a Row without its group and its percentiles.
type sum struct {
	routing.Totals
	Stats Stats
}

func newTally(charges Charges, period domain.Period, filter Filter) (*tally, error) {
	t := &tally{facets: charges.Facets, sums: make([]sum, len(charges.Facets))}
	t.timed = domain.Map(t.facets, func(f Facets) bool { return !f.IsRouting || filter.Job != "" })
	providers, providerOf := Index(t.facets, func(f Facets) string { return f.Provider })
	buckets := period.Buckets()
	edges := append(domain.Map(buckets, func(b domain.Period) int64 { return domain.CeilMillis(b.From) }), domain.CeilMillis(period.To))
	costs := domain.Map(buckets, func(domain.Period) []pricing.Money { return make([]pricing.Money, len(providers)) })
	t.trend = domain.Map(buckets, func(b domain.Period) TrendPoint { return TrendPoint{Start: b.From} })

	bucket := 0
	err := charges.Each(func(facets int, c *Charge) {
		for c.AtMS < edges[bucket] {
			bucket--
		}
		for c.AtMS >= edges[bucket+1] {
			bucket++
		}
		costs[bucket][providerOf[facets]] += c.Cost
		t.add(facets, bucket, c)
	})
	if err != nil {
		return nil, err
	}

	for i, b := range buckets {
		point := pricing.Point{Start: b.From, ByProvider: map[string]pricing.Money{}}
		for provider, cost := range costs[i] {
			if cost != 0 {
				point.ByProvider[providers[provider]] = cost
			}
		}
		t.series = append(t.series, point)
	}
	t.runs = sortSamples(t.runs)
	t.waits = sortSamples(t.waits)
	t.fillTrend()
	return t, nil
}

func (t *tally) add(facets, bucket int, c *Charge) {
	sum := &t.sums[facets]
	sum.Totals = sum.Plus(c.Totals, 1)
	if !c.Ran {
		return
	}

	sum.Stats.count(c)
	if t.timed[facets] {
		t.trend[bucket].Stats.count(c)
	} else {
		t.trend[bucket].Stats.Billed += millis(c.BilledMS)
	}
	t.runs = appendSample(t.runs, newSample(c.RunMS, facets, bucket))
	if c.WaitMS != NoWait {
		t.waits = appendSample(t.waits, newSample(c.WaitMS, facets, bucket))
	}
}

func (t *tally) fillTrend() {
	runs := make([]spreadFiller, len(t.trend))
	waits := make([]spreadFiller, len(t.trend))
	for i := range t.trend {
		runs[i].spread = &t.trend[i].Stats.Run
		waits[i].spread = &t.trend[i].Stats.Wait
	}
	fill := func(fillers []spreadFiller, samples []sample) {
		for _, s := range samples {
			if t.timed[s.facets()] {
				fillers[s.bucket()].take(s.ms)
			}
		}
	}
	fill(runs, t.runs)
	fill(waits, t.waits)
}

// rows returns the groups that have jobs, the most expensive first.
func (t *tally) rows(coarsen func(Group) Group) []Row {
	groups, rowOf := Index(t.facets, func(f Facets) Group { return coarsen(f.Group) })
	rows := make([]Row, len(groups))
	runs := make([]spreadFiller, len(groups))
	waits := make([]spreadFiller, len(groups))
	for i, group := range groups {
		rows[i].Group = group
		runs[i].spread = &rows[i].Stats.Run
		waits[i].spread = &rows[i].Stats.Wait
	}

	const untimed = -1
	for facets, sum := range t.sums {
		row := &rows[rowOf[facets]]
		row.Totals = row.Plus(sum.Totals, 1)
		if t.timed[facets] || row.Job != "" {
			row.Stats.add(sum.Stats)
		} else {
			row.Stats.Billed += sum.Stats.Billed
			rowOf[facets] = untimed
		}
	}
	fill := func(fillers []spreadFiller, samples []sample) {
		for _, s := range samples {
			if row := rowOf[s.facets()]; row != untimed {
				fillers[row].take(s.ms)
			}
		}
	}
	fill(runs, t.runs)
	fill(waits, t.waits)
	return mostExpensiveFirst(rows)
}

// mostExpensiveFirst also drops the rows that have no jobs. It sorts pointers, since rows are large and there may be thousands.
func mostExpensiveFirst(rows []Row) []Row {
	var order []*Row
	for i := range rows {
		if rows[i].Jobs > 0 {
			order = append(order, &rows[i])
		}
	}
	slices.SortFunc(order, func(a, b *Row) int {
		if byFigures := cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Jobs, a.Jobs)); byFigures != 0 {
			return byFigures
		}
		return a.Compare(b.Group)
	})
	return domain.Map(order, func(row *Row) Row { return *row })
}

// Compare orders groups by name.
func (g Group) Compare(other Group) int {
	return cmp.Or(
		strings.Compare(g.Provider, other.Provider),
		strings.Compare(g.Repository, other.Repository),
		strings.Compare(g.Workflow.Key(), other.Workflow.Key()),
		strings.Compare(g.Job, other.Job),
	)
}
