package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"reflect"
	"time"
)

const (
	reportRuns     = 15
	historyRuns    = 101
	oneCustomer    = "&tag_key=customer&tag_value=customer-7"
	byCustomer     = "&group_by=customer"
	reportPath     = "/autopilot/report"
	historyPath    = "/autopilot/history"
	oneCustomerSQL = "id IN (SELECT sandbox FROM tags WHERE key = 'customer' AND value = 'customer-7')"
)

// unalignedPeriod is the month less a few minutes at each end, so that neither end falls on the edge of a rollup bucket.
func (b *bench) unalignedPeriod() period {
	return period{
		from: b.from.Add(22*time.Minute + 17123*time.Millisecond),
		to:   b.from.Add(month - 22*time.Minute - 41456*time.Millisecond),
	}
}

func (b *bench) measureReports(ctx context.Context) error {
	var whole report
	plain, err := medians(3, func() (err error) {
		whole, err = b.plain.report(ctx, b.unalignedPeriod(), "true")
		return err
	})
	if err != nil {
		return err
	}
	path := reportPath + b.unalignedPeriod().query()
	if err := b.checkReports(ctx, path, whole); err != nil {
		return err
	}
	took, err := medians(reportRuns,
		b.large.getter(ctx, path), b.large.getter(ctx, path+oneCustomer), b.large.getter(ctx, path+byCustomer), b.small.getter(ctx, path))
	if err != nil {
		return err
	}
	others, err := medians(3, b.large.getter(ctx, path+"&group_by=run"), b.large.getter(ctx, path+"&provider="+providers[0]))
	if err != nil {
		return err
	}
	log.Printf("with no target: grouped by the unique tag, %s; filtered to one provider, which scans, %s",
		millis(others[0]), millis(others[1]))
	faster := func(measure string, took time.Duration, target float64) {
		b.results.atLeast(measure, millis(took), "plain SQL: "+millis(plain[0]), ratio(plain[0], took), target)
	}
	faster("Managed report, ragged 30 days", took[0], 50)
	faster("The same for one customer", took[1], 25)
	faster("The same grouped by customer", took[2], 25)
	b.results.growth("That report, against a tenth of the data", took[0], took[3], 3)
	return nil
}

// checkReports fails unless the server's figures are the plain SQL's, to the nano-dollar.
func (b *bench) checkReports(ctx context.Context, path string, whole report) error {
	filtered, err := b.plain.report(ctx, b.unalignedPeriod(), oneCustomerSQL)
	if err != nil {
		return err
	}
	grouped := whole
	grouped.Groups, err = b.plain.topTags(ctx, b.unalignedPeriod(), "key = 'customer'")
	if err != nil {
		return err
	}
	for path, want := range map[string]report{path: whole, path + oneCustomer: filtered, path + byCustomer: grouped} {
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
			pages = append(pages, s.getter(ctx, historyPath+b.unalignedPeriod().query()+"&cursor="+page.Cursor))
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
