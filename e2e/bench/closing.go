package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"log"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

const (
	billedCustomers = 10_000
	closingTargetS  = 30
	// eventInterval is the time between requests of one event each, which are timed before and during the closing.
	eventInterval = 10 * time.Millisecond
)

// closingBench measures the closing of the last month that has ended.
type closingBench struct {
	*bench
	closed billing.Month
	answer bytes.Buffer // to the closing
}

// closingSteps are the steps of --closing.
func (b *bench) closingSteps() []step {
	c := &closingBench{bench: b, closed: billing.MonthOf(time.Now().UTC()).Add(-1)}
	return []step{
		{name: "building and starting the server", run: c.start},
		{name: "loading a month of sandboxes", run: c.seed},
		{name: "closing it while events arrive", run: c.measureClosing},
		{name: "checking the statements against the report", run: c.checkStatements},
	}
}

func (c *closingBench) start(ctx context.Context) error {
	binary, err := c.build(ctx)
	if err != nil {
		return err
	}
	c.large, err = c.install(ctx, binary, filepath.Join(c.folder, "closing.db"))
	return err
}

func (c *closingBench) period() period {
	utc := c.closed.Period(time.UTC)
	return period{from: utc.From, to: utc.To}
}

func (c *closingBench) seed(ctx context.Context) error {
	_, err := c.large.load(ctx, amongBilledCustomers(generateSandboxes(0, c.Sandboxes, c.period())))
	return err
}

// amongBilledCustomers spreads sandboxes over more customers than the other measures have.
func amongBilledCustomers(sandboxes iter.Seq[sampleSandbox]) iter.Seq[sampleSandbox] {
	return func(yield func(sampleSandbox) bool) {
		for s := range sandboxes {
			s.customer = fmt.Sprint("customer-", crc32.ChecksumIEEE([]byte(s.id))%billedCustomers)
			if !yield(s) {
				return
			}
		}
	}
}

func (c *closingBench) measureClosing(ctx context.Context) error {
	before, err := c.timeEventsDuring(ctx, "before", func() error {
		time.Sleep(c.Traffic)
		return nil
	})
	if err != nil {
		return err
	}
	peakBefore, err := c.large.peakMemory()
	if err != nil {
		return err
	}

	var took time.Duration
	during, err := c.timeEventsDuring(ctx, "during", func() error {
		start := time.Now()
		defer func() { took = time.Since(start) }()
		body := fmt.Appendf(nil, `{"month":%q,"group_by":"customer","markup_percent":25}`, c.closed)
		return c.large.send(ctx, c.large.owner, http.MethodPost, tenantPath+"/statements", body, &c.answer)
	})
	if err != nil {
		return err
	}
	peak, err := c.large.peakMemory()
	if err != nil {
		return err
	}

	against := func(during, before time.Duration) string { return millis(during) + "; before: " + millis(before) }
	c.results.under("Closing a month", took.Seconds(), closingTargetS, "s")
	c.results.note("Peak memory", english.Sprintf("%d MB; before: %d MB", peak/1e6, peakBefore/1e6))
	c.results.note("Events' p99 during it", against(p99Of(during), p99Of(before)))
	c.results.note("Events' longest wait during it", against(slices.Max(during), slices.Max(before)))
	return nil
}

// timeEventsDuring starts a sandbox each eventInterval until work returns. Like callAtFixedRate, it times each call from when
// it was due. The sandboxes start now, so they change nothing in a month that is closed or purged.
func (b *bench) timeEventsDuring(ctx context.Context, name string, work func() error) ([]time.Duration, error) {
	var (
		mu        sync.Mutex
		latencies []time.Duration
		calls     errgroup.Group
	)
	working, finish := context.WithCancel(ctx)
	defer finish()
	calls.Go(func() error {
		defer finish()
		return work()
	})

	start := time.Now()
	for i := 0; i == 0 || working.Err() == nil; i++ {
		due := start.Add(time.Duration(i) * eventInterval)
		time.Sleep(time.Until(due))
		calls.Go(func() error {
			// It expires, and so reports only its start.
			s := sampleSandbox{provider: providers[0], id: fmt.Sprint(name, "-", i), size: "md", customer: "customer-0", startedAt: due, expires: true}
			_, err := b.large.load(ctx, slices.Values([]sampleSandbox{s}))
			latency := time.Since(due)
			mu.Lock()
			defer mu.Unlock()
			latencies = append(latencies, latency)
			return err
		})
	}
	err := calls.Wait()
	return latencies, err
}

func (c *closingBench) checkStatements(ctx context.Context) error {
	var closing struct {
		Data struct {
			Statements []struct {
				Usage pricing.Money `json:"usage_usd"`
			}
		}
	}
	if err := json.Unmarshal(c.answer.Bytes(), &closing); err != nil {
		return err
	}
	var usage pricing.Money
	for _, statement := range closing.Data.Statements {
		usage += statement.Usage
	}

	var report struct {
		Totals struct {
			Sandboxes int
			Cost      pricing.Money `json:"estimated_cost_usd"`
		}
	}
	if err := c.large.fetch(ctx, http.MethodGet, "/autopilot/report"+c.period().query()+"&basis=accrued&by_tag=false", nil, &report); err != nil {
		return err
	}
	if report.Totals.Sandboxes != c.Sandboxes || usage != report.Totals.Cost {
		return fmt.Errorf("the statements' usage is $%s, and the report has $%s for %d of %d sandboxes", usage, report.Totals.Cost, report.Totals.Sandboxes, c.Sandboxes)
	}
	log.Printf("the closing's answer held %d MB", c.answer.Len()/1e6)
	c.results.note("Usage, equal to the report's", english.Sprintf("$%s in %d statements", usage, len(closing.Data.Statements)))
	return nil
}
