package focus

import (
	"cmp"
	"context"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// runnerKey is the facets that a job's row and its list price depend on.
type runnerKey struct {
	provider, label string
	public          bool
}

// jobKey is what the jobs of one row have in common.
type jobKey struct {
	provider, label string
	notEnded        bool
	listBasis       ListBasis
}

// jobSums are the figures of one row's jobs.
type jobSums struct {
	cost, listCost  pricing.Money
	runMS, billedMS int64
	// billedUnknown means that a job has a cost but no billed time, as an estimate does.
	billedUnknown bool
	listPerMinute pricing.Money
}

// jobDays holds a period's CI cost by day. Jobs have no tags, so it stays small.
type jobDays struct {
	book     *pricing.Book
	days     []domain.Period
	sums     []map[jobKey]jobSums // for each of days
	unpriced int64
}

// readJobs sums a period's jobs in one pass. days must cover the period.
func readJobs(ctx context.Context, r *spend.Reader, book *pricing.Book, period domain.Period, days []domain.Period) (*jobDays, error) {
	jobs := &jobDays{book: book, days: days, sums: domain.Map(days, func(domain.Period) map[jobKey]jobSums { return map[jobKey]jobSums{} })}
	return jobs, r.CI(ctx, func(ci reports.Reader) error {
		charges, err := ci.Charges(ctx, period, reports.Filter{})
		if err != nil {
			return err
		}
		keys, numbers := reports.Index(charges.Facets, func(f reports.Facets) runnerKey {
			return runnerKey{provider: f.Provider, label: f.Label, public: f.Public}
		})
		prices := listPricesOf(book, keys)
		return charges.Each(func(facets int, c *reports.Charge) {
			jobs.add(keys[numbers[facets]], prices[numbers[facets]], c)
		})
	})
}

func (j *jobDays) add(runner runnerKey, prices listPrices, c *reports.Charge) {
	j.unpriced += c.Unpriced
	if c.Cost == 0 && (c.Unpriced > 0 || c.Jobs == 0) {
		return
	}
	list, basis := prices.termsFor(c)
	key := jobKey{provider: runner.provider, label: runner.label, notEnded: c.Estimated > 0, listBasis: basis}
	at := time.UnixMilli(c.AtMS)
	day := j.sums[sort.Search(len(j.days), func(i int) bool { return at.Before(j.days[i].To) })]

	sums := day[key]
	sums.cost += c.Cost
	sums.listCost += list.Cost(millis(c.RunMS))
	sums.runMS += c.RunMS
	sums.billedMS += c.BilledMS
	sums.billedUnknown = sums.billedUnknown || c.Cost != 0 && c.BilledMS == 0
	sums.listPerMinute = max(sums.listPerMinute, pricing.USD(list.Hourly.Dollars()/60)) // a public repository's job may be free
	day[key] = sums
}

// rowsOf returns the rows of one of the days.
func (j *jobDays) rowsOf(day int) (rows []Row) {
	for key, sums := range j.sums[day] {
		row := Row{
			Period:       j.days[day],
			Product:      spend.CI,
			Provider:     key.provider,
			ProviderName: cmp.Or(j.book.Runners(key.provider).DisplayName, key.provider),
			SKU:          key.label,
			Cost:         sums.cost,
			ListBasis:    key.listBasis,
		}
		if key.listBasis != ListUnknown {
			row.ListCost = new(sums.listCost)
		}
		if key.notEnded {
			row.Note = "jobs that have not ended"
		} else {
			row.RunMS = new(sums.runMS)
		}
		if !key.notEnded && !sums.billedUnknown {
			row.BilledTime = new(millis(sums.billedMS))
			if row.ListCost != nil && multipliesTo(sums.listPerMinute, *row.BilledTime, sums.listCost) {
				row.ListPerMinute = new(sums.listPerMinute)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// multipliesTo allows a millionth of a dollar for each job's cost having been rounded on its own.
func multipliesTo(perMinute pricing.Money, billed time.Duration, cost pricing.Money) bool {
	gap := pricing.USD(perMinute.Dollars()*billed.Minutes()) - cost
	return gap.Abs() <= pricing.Dollar/1e6
}

// listPrices are the terms that today's price book has for a runner: none if it is not listed, and otherwise first those of
// its label. A standard Ubicloud label also has those of a premium machine, which is a list price too.
type listPrices []pricing.Terms

func listPricesOf(book *pricing.Book, keys []runnerKey) []listPrices {
	catalogs := []*runners.Catalog{
		runners.NewCatalog(book, runners.Overrides{}),
		runners.NewCatalog(book, runners.Overrides{UbicloudPremium: true}),
	}
	return domain.Map(keys, func(key runnerKey) (prices listPrices) {
		for _, catalog := range catalogs {
			if runner, known := catalog.Find(key.label); known && runner.Priced() && runner.Provider == key.provider {
				prices = append(prices, runner.Terms(key.public))
			}
		}
		return prices
	})
}

// termsFor returns the terms that give a job's list cost. A charge does not say whose price it has, so that is told by
// billing the job again.
func (p listPrices) termsFor(c *reports.Charge) (pricing.Terms, ListBasis) {
	if len(p) == 0 || c.Estimated > 0 { // an estimate has no run time to bill
		return pricing.Terms{}, ListUnknown
	}
	for _, terms := range p {
		if terms.Cost(millis(c.RunMS)) == c.Cost {
			return terms, ListAsCharged
		}
	}
	return p[0], ListCurrent
}

func millis(ms int64) time.Duration {
	return time.Duration(ms) * time.Millisecond
}
