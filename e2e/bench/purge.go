package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"autopilot/domain/pricing"
	"autopilot/domain/retention"
)

const purgePollInterval = 250 * time.Millisecond

// purgeBench measures the purge of a month of sandboxes that are all too old to keep.
type purgeBench struct {
	*bench
	old    period
	totals purgedTotals // before the purge
}

type purgedTotals struct {
	Sandboxes int
	Cost      pricing.Money `json:"estimated_cost_usd"`
}

// purgeSteps are the steps of --purge.
func (b *bench) purgeSteps() []step {
	end := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -retention.MinDays-2)
	p := &purgeBench{bench: b, old: period{from: end.AddDate(0, 0, -30), to: end}}
	return []step{
		{name: "building and starting the server", run: p.start},
		{name: "loading a month of old sandboxes", run: p.seed},
		{name: "purging them while events arrive", run: p.measurePurge},
		{name: "checking the totals", run: p.checkTotals},
	}
}

func (p *purgeBench) start(ctx context.Context) error {
	binary, err := p.build(ctx)
	if err != nil {
		return err
	}
	p.large, err = p.install(ctx, binary, filepath.Join(p.folder, "purge.db"))
	return err
}

func (p *purgeBench) seed(ctx context.Context) (err error) {
	if _, err := p.large.load(ctx, generateSandboxes(0, p.Sandboxes, p.old)); err != nil {
		return err
	}
	p.totals, err = p.readTotals(ctx)
	return err
}

func (p *purgeBench) readTotals(ctx context.Context) (purgedTotals, error) {
	var report struct{ Totals purgedTotals }
	err := p.large.fetch(ctx, http.MethodGet, "/autopilot/report"+p.old.query()+"&basis=accrued&by_tag=false", nil, &report)
	return report.Totals, err
}

func (p *purgeBench) measurePurge(ctx context.Context) error {
	before, err := p.timeEventsDuring(ctx, "before", func() error {
		time.Sleep(p.Traffic)
		return nil
	})
	if err != nil {
		return err
	}

	var took time.Duration
	during, err := p.timeEventsDuring(ctx, "during", func() error {
		start := time.Now()
		defer func() { took = time.Since(start) }()
		return p.purge(ctx)
	})
	if err != nil {
		return err
	}

	against := func(during, before time.Duration) string { return millis(during) + "; before: " + millis(before) }
	p.results.note("Purging them", english.Sprintf("%.1f s, or %s", took.Seconds(), perSecond(float64(p.Sandboxes)/took.Seconds())))
	p.results.note("Events' p99 during it", against(p99Of(during), p99Of(before)))
	p.results.note("Events' longest wait during it", against(slices.Max(during), slices.Max(before)))
	return nil
}

// purge turns retention on, and returns once every old sandbox is gone.
func (p *purgeBench) purge(ctx context.Context) error {
	const path = tenantPath + "/retention"
	if err := p.large.send(ctx, p.large.owner, http.MethodPut, path, fmt.Appendf(nil, `{"days":%d}`, retention.MinDays), io.Discard); err != nil {
		return err
	}

	for {
		time.Sleep(purgePollInterval)
		var answer bytes.Buffer
		if err := p.large.send(ctx, p.large.client, http.MethodGet, path, nil, &answer); err != nil {
			return err
		}
		var status struct {
			Data struct {
				Products []struct {
					Running bool
					Deleted int
				}
			}
		}
		if err := json.Unmarshal(answer.Bytes(), &status); err != nil {
			return err
		}

		switch sandboxes := status.Data.Products[0]; {
		case sandboxes.Running || sandboxes.Deleted == 0:
		case sandboxes.Deleted != p.Sandboxes:
			return fmt.Errorf("%d of %d sandboxes were deleted", sandboxes.Deleted, p.Sandboxes)
		default:
			return nil
		}
	}
}

func (p *purgeBench) checkTotals(ctx context.Context) error {
	after, err := p.readTotals(ctx)
	if err != nil {
		return err
	}
	if after != p.totals {
		return fmt.Errorf("the totals were %+v before the purge, and are %+v after it", p.totals, after)
	}
	p.results.note("Totals, as before the purge", english.Sprintf("$%s for %d sandboxes", after.Cost, after.Sandboxes))
	return nil
}
