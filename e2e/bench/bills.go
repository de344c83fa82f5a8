package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	billBytes          = 200e6
	billMemoryTargetMB = 150
	// billRow costs six cents. Its workflow is its own, so that no two rows can be added together.
	billRow = `"%s","actions","actions_linux","10","minutes","0.006","0.06","0","0.06","user-%d","acme","service-%d",".github/workflows/ci-%d.yml",""` + "\r\n"

	billHeader = `"date","product","sku","quantity","unit_type","applied_cost_per_quantity","gross_amount","discount_amount","net_amount",` +
		`"username","organization","repository","workflow_path","cost_center_name"` + "\r\n"
)

func (b *bench) billSteps() []step {
	return []step{
		{name: "building and starting the server", run: b.startOne},
		{name: "importing a report", run: b.billImporter("as GitHub exports it", time.DateOnly)},
		// The rows of the first twelve days must then wait until a later one shows which number is the day.
		{name: "replacing it with one from a spreadsheet", run: b.billImporter("again, with dates day first", "02/01/2006")},
	}
}

func (b *bench) startOne(ctx context.Context) error {
	binary, err := b.build(ctx)
	if err != nil {
		return err
	}
	b.large, err = b.install(ctx, binary, filepath.Join(b.folder, "bills.db"))
	return err
}

// usageReport returns a month's report in order of date, and how many rows it has.
func usageReport(dateLayout string) (report []byte, rows int64) {
	report = append(make([]byte, 0, billBytes+1000), billHeader...)
	for ; len(report) < billBytes; rows++ {
		day := time.Date(2026, time.November, 1+len(report)*30/billBytes, 0, 0, 0, 0, time.UTC)
		report = fmt.Appendf(report, billRow, day.Format(dateLayout), rows%500, rows%2000, rows)
	}
	return report, rows
}

func (b *bench) billImporter(label, dateLayout string) func(context.Context) error {
	return func(ctx context.Context) error {
		report, rows := usageReport(dateLayout)
		var answer bytes.Buffer
		var slowest time.Duration
		done := make(chan struct{})
		var both errgroup.Group
		start := time.Now()
		both.Go(func() error {
			defer close(done)
			return b.large.send(ctx, b.large.owner, http.MethodPost, tenantPath+"/bills", report, &answer)
		})
		both.Go(func() (err error) {
			slowest, err = b.slowestEventUntil(ctx, done)
			return err
		})
		if err := both.Wait(); err != nil {
			return err
		}
		b.results.note("Import "+label, english.Sprintf("%d rows in %.1f s", rows, time.Since(start).Seconds()))
		b.results.note("Slowest event meanwhile", millis(slowest))

		if err := checkBillTotal(answer.Bytes(), rows); err != nil {
			return err
		}
		peak, err := b.large.peakMemory()
		if err == nil {
			b.results.under("Peak memory so far", float64(peak)/1e6, billMemoryTargetMB, "MB")
		}
		return err
	}
}

func checkBillTotal(answer []byte, rows int64) error {
	var bill struct {
		Rows   int64   `json:"rows"`
		Billed float64 `json:"billed_usd"`
	}
	if err := json.Unmarshal(answer, &struct{ Data any }{&bill}); err != nil {
		return err
	}
	if bill.Rows != rows || bill.Billed != float64(rows*6)/100 {
		return fmt.Errorf("%d rows of six cents were imported as %s", rows, answer)
	}
	return nil
}

func (b *bench) slowestEventUntil(ctx context.Context, done <-chan struct{}) (slowest time.Duration, err error) {
	for {
		select {
		case <-done:
			return slowest, nil
		case <-time.After(20 * time.Millisecond):
		}
		start := time.Now()
		event := fmt.Appendf(nil, `{"events":[{"type":"started","provider":"e2b","sandbox_id":"s%d","at":%q}]}`, start.UnixNano(), start.Format(time.RFC3339))
		if err := b.large.call(ctx, http.MethodPost, "/events", event, io.Discard); err != nil {
			return 0, err
		}
		slowest = max(slowest, time.Since(start))
	}
}
