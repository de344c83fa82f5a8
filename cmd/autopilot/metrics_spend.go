package main

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"autopilot/cmd/autopilot/app"
	"autopilot/db/accountstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/budget"
	"autopilot/domain/cache"
	"autopilot/domain/overview"
	"autopilot/domain/spend"
)

const (
	spendMaxAge = 30 * time.Second
	// spendWait is how long a scrape waits for new figures before it makes do with the last ones, or with none.
	spendWait = 2 * time.Second
	// budgetsExported is how many of an organization's budgets have series of their own. The rest are only counted.
	budgetsExported = 50
)

var (
	spendDesc     = orgGauge("spend_usd", "Cost accrued so far in the present day or month.", "product", "period")
	savedDesc     = orgGauge("saved_usd", "What routing has saved so far in the present day or month.", "product", "period")
	unpricedDesc  = orgGauge("unpriced", "Runs and jobs of the present day or month that have no price.", "product", "period")
	runningDesc   = orgGauge("sandboxes_running", "Sandboxes that are accruing cost.")
	hourlyDesc    = orgGauge("sandboxes_usd_per_hour", "What the running sandboxes cost an hour.")
	budgetsDesc   = orgGauge("budgets", "Budgets, by whether they are within a limit, near it or past it.", "state")
	usedDesc      = orgGauge("budget_used_ratio", "The share of a budget's limit that is used, by its fullest value if each has its own.", "budget")
	spentDesc     = orgGauge("budget_spent_usd", "Cost accrued under a budget in its present period, over all its values.", "budget")
	limitDesc     = orgGauge("budget_limit_usd", "A budget's limit, for each value if each has its own.", "budget")
	spendReadDesc = prometheus.NewDesc("autopilot_spend_read_timestamp_seconds", "When the spend and budget gauges were read.", nil, nil)
)

func orgGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("autopilot_"+name, help, append([]string{"organization"}, labels...), nil)
}

// spendCollector exports every organization's spend and budgets. It keeps the last reading, so that frequent scrapes cost
// no more than rare ones, and a scrape succeeds while the database is down.
type spendCollector struct {
	reading *cache.Cache[struct{}, []prometheus.Metric]
}

func newSpendCollector(a *app.App, now domain.Clock) spendCollector {
	options := cache.Options{MaxAge: spendMaxAge, RefreshInterval: spendMaxAge, StaleWait: spendWait, MissWait: spendWait}
	return spendCollector{reading: cache.New(a.Workers, now, options, func(ctx context.Context, _ struct{}) ([]prometheus.Metric, error) {
		orgs, err := accountstore.New(a.DB).Organizations(ctx)
		if err != nil {
			return nil, err
		}
		metrics := []prometheus.Metric{prometheus.MustNewConstMetric(spendReadDesc, prometheus.GaugeValue, float64(now().Unix()))}
		for _, org := range orgs {
			g := orgGauges{org: org}
			if err := g.read(ctx, a); err != nil {
				return nil, err
			}
			metrics = append(metrics, g.metrics...)
		}
		return metrics, nil
	})}
}

// Describe sends nothing, which makes the collector an unchecked one.
func (spendCollector) Describe(chan<- *prometheus.Desc) {}

func (c spendCollector) Collect(out chan<- prometheus.Metric) {
	// An error would fail the whole scrape, just when the other metrics are most wanted.
	metrics, _ := c.reading.Get(context.Background(), struct{}{})
	for _, metric := range metrics {
		out <- metric
	}
}

// orgGauges gathers one organization's gauges.
type orgGauges struct {
	org     account.Organization
	metrics []prometheus.Metric
}

func (g *orgGauges) add(desc *prometheus.Desc, value float64, labels ...string) {
	g.metrics = append(g.metrics, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{g.org.Name}, labels...)...))
}

func (g *orgGauges) read(ctx context.Context, a *app.App) error {
	if err := a.Spend.Read(ctx, g.org.ID, func(r *spend.Reader) error { return g.readSpend(ctx, r) }); err != nil {
		return err
	}

	budgets, err := a.Overview.FullestBudgets(ctx, account.Caller{Org: g.org, Role: account.Member}, budgetsExported)
	g.add(budgetsDesc, float64(budgets.Count-budgets.Near-budgets.Exceeded), "within")
	g.add(budgetsDesc, float64(budgets.Near), "near")
	g.add(budgetsDesc, float64(budgets.Exceeded), "exceeded")
	for _, status := range budgets.Fullest {
		g.add(usedDesc, status.Fullness(), status.Name)
		g.add(spentDesc, status.Cost.Dollars(), status.Name)
		if status.Limit > 0 {
			g.add(limitDesc, status.Limit.Dollars(), status.Name)
		}
	}
	return err
}

func (g *orgGauges) readSpend(ctx context.Context, r *spend.Reader) error {
	for _, period := range []budget.Period{budget.Day, budget.Month} {
		both, err := r.Totals(ctx, period.Around(r.Now.In(g.org.Zone)))
		if err != nil {
			return err
		}
		for _, product := range []spend.Product{spend.Sandboxes, spend.CI} {
			totals := both.Of(product)
			g.add(spendDesc, totals.Cost().Dollars(), string(product), string(period))
			g.add(savedDesc, totals.Saved().Dollars(), string(product), string(period))
			g.add(unpricedDesc, float64(totals.Unpriced()), string(product), string(period))
		}
	}

	running, err := r.Running(ctx)
	total := overview.NewRightNow(running).Total
	g.add(runningDesc, float64(total.Count))
	g.add(hourlyDesc, total.Cost.Dollars())
	return err
}
