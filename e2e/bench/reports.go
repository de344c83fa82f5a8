package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"
)

const (
	reportRuns     = 15
	plainRuns      = 3
	historyRuns    = 101
	oneCustomer    = "&tag_key=customer&tag_value=customer-7"
	byCustomer     = "&by_tag=false&group_by=customer"
	totalsOnly     = "&by_tag=false"
	reportPath     = "/autopilot/report"
	exportPath     = "/autopilot/export.csv"
	historyPath    = "/autopilot/history"
	oneCustomerSQL = "id IN (SELECT sandbox FROM tags WHERE key = 'customer' AND value = 'customer-7')"
)

var reportKinds = []struct{ name, options string }{{"by customer", byCustomer}, {"with the top 50 tags", ""}}

// unalignedPeriod is the month less a few minutes at each end, so that neither end falls on the edge of a rollup bucket.
func (b *bench) unalignedPeriod() period {
	return period{
		from: b.from.Add(22*time.Minute + 17123*time.Millisecond),
		to:   b.from.Add(month - 22*time.Minute - 41456*time.Millisecond),
	}
}

// accruedReport returns the path of the report on the basis that the pages use.
func (b *bench) accruedReport() string {
	return reportPath + b.unalignedPeriod().query() + "&basis=accrued"
}

func (b *bench) measureReports(ctx context.Context) error {
	if err := awaitUpkeep(ctx, b.large, b.small); err != nil {
		return err
	}

	path := b.accruedReport()
	var grouped, withTags report
	plainReports := []func() error{
		func() (err error) {
			grouped, err = b.plain.byCustomer(ctx, b.unalignedPeriod(), "true")
			return err
		},
		func() (err error) {
			withTags, err = b.plain.withTopTags(ctx, b.unalignedPeriod(), "true")
			return err
		},
	}
	reports := []func() error{
		b.large.getter(ctx, path+byCustomer), b.large.getter(ctx, path), b.large.getter(ctx, path+oneCustomer), b.small.getter(ctx, path+byCustomer),
	}
	plainTimes, reportTimes := make(samples, len(plainReports)), make(samples, len(reports))
	for range plainRuns {
		if err := errors.Join(plainTimes.take(1, plainReports...), reportTimes.take(reportRuns/plainRuns, reports...)); err != nil {
			return err
		}
	}

	filtered, err := b.plain.withTopTags(ctx, b.unalignedPeriod(), oneCustomerSQL)
	if err != nil {
		return err
	}
	if err := b.checkReports(ctx, map[string]report{path + byCustomer: grouped, path: withTags, path + oneCustomer: filtered}); err != nil {
		return err
	}

	took, plain := reportTimes.medians(), plainTimes.medians()
	faster := func(measure string, took, plain time.Duration, target float64) {
		b.results.atLeast(measure, millis(took), "plain SQL: "+millis(plain), ratio(plain, took), target)
	}
	faster("Accrued report by customer, ragged 30 days", took[0], plain[0], 150)
	b.results.growth("That report, against a tenth of the data", took[0], took[3], 3)
	faster("Accrued report with the top 50 tags", took[1], plain[1], 50)
	faster("The same for one customer", took[2], plain[1], 25)

	took, err = medians(3, b.large.getter(ctx, path+totalsOnly), b.large.getter(ctx, path+totalsOnly+"&group_by=run"))
	if err != nil {
		return err
	}
	b.results.note("The report with no groups", millis(took[0]))
	b.results.note("The report grouped by the tag that is unique to each sandbox", millis(took[1]))
	return nil
}

// measureFilters reports the slowest of the filters.
func (b *bench) measureFilters(ctx context.Context) error {
	want, err := b.plain.byCustomer(ctx, b.unalignedPeriod(), "provider = 'modal'")
	if err != nil {
		return err
	}
	if err := b.checkReports(ctx, map[string]report{b.accruedReport() + byCustomer + "&provider=modal": want}); err != nil {
		return err
	}

	for _, kind := range reportKinds {
		var reports []func() error
		for _, filter := range []string{"", "&provider=modal", "&size_class=sm", "&routed=false"} {
			reports = append(reports, b.large.getter(ctx, b.accruedReport()+kind.options+filter))
		}
		took, err := medians(reportRuns, reports...)
		if err != nil {
			return err
		}
		b.results.atMost("The report "+kind.name+", filtered by provider, size or routed", slices.Max(took[1:]), "unfiltered", took[0], 3)
	}
	return nil
}

// checkReports fails unless the server's figures are the plain SQL's, to the nano-dollar.
func (b *bench) checkReports(ctx context.Context, wanted map[string]report) error {
	for path, want := range wanted {
		var got report
		if err := b.large.fetch(ctx, http.MethodGet, path, nil, &got); err != nil {
			return err
		}
		if !reflect.DeepEqual(got, want) {
			return fmt.Errorf("%s differs from the plain SQL:\n got %v\nwant %v", path, got, want)
		}
	}
	return nil
}

// measureHistory reports the worst of the first page, one in the middle and one near the end.
func (b *bench) measureHistory(ctx context.Context) error {
	var large, small time.Duration
	for _, depth := range []time.Duration{0, month / 2, month * 9 / 10} {
		var pages []func() error
		for _, s := range []*server{b.large, b.small} {
			// A cursor is a position in history, so a cursor from a shorter period points deep into the full period.
			var page struct {
				Cursor string `json:"next_cursor"`
			}
			if depth > 0 {
				shorter := period{from: b.from, to: b.from.Add(month - depth)}
				if err := s.fetch(ctx, http.MethodGet, historyPath+shorter.query()+"&limit=1", nil, &page); err != nil {
					return err
				}
			}
			pages = append(pages, s.getter(ctx, historyPath+b.unalignedPeriod().query()+"&basis=accrued&cursor="+page.Cursor))
		}
		took, err := medians(historyRuns, pages...)
		if err != nil {
			return err
		}
		if small == 0 || ratio(took[0], took[1]) > ratio(large, small) {
			large = took[0]
			small = took[1]
		}
	}
	b.results.growth("A History page, against a tenth of the data", large, small, 1.5)
	return nil
}
