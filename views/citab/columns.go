package citab

import (
	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/views/format"
)

// costColumns is the two columns of money in a table of jobs.
type costColumns struct {
	cost  format.MoneyColumn
	saved format.MoneyColumn
}

func newCostColumns[Row any](rows []Row, totalsOf func(Row) routing.Totals) costColumns {
	return costColumns{
		cost:  format.NewMoneyColumn(rows, func(row Row) pricing.Money { return totalsOf(row).Cost }),
		saved: format.NewMoneyColumn(rows, func(row Row) pricing.Money { return totalsOf(row).Saved }),
	}
}

func estimateColumn(candidates []routing.Candidate) format.MoneyColumn {
	return format.NewMoneyColumn(candidates, func(c routing.Candidate) pricing.Money { return domain.OrZero(c.Cost) })
}

func perMinuteColumn(runners []settings.RunnerStatus) format.PriceColumn {
	return format.NewPriceColumn(runners, func(r settings.RunnerStatus) float64 { return domain.OrZero(r.USDPerMinute) })
}
