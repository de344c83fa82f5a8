package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

// load keeps a server busy until its context ends.
type load func(context.Context) error

// during runs measure while the loads run. It fails if one of them ends early.
func during(ctx context.Context, loads []load, measure func() error) error {
	busy, stop := context.WithCancel(ctx)
	defer stop()
	var running errgroup.Group
	for _, load := range loads {
		running.Go(func() error {
			err := load(busy)
			if busy.Err() != nil {
				return nil //nolint:nilerr // it was told to stop
			}
			return errors.Join(errors.New("a load ended before its measure did"), err)
		})
	}

	err := measure()
	stop()
	return errors.Join(err, running.Wait())
}

func repeat(call func(context.Context) error) load {
	return func(ctx context.Context) error {
		for {
			if err := call(ctx); err != nil {
				return err
			}
		}
	}
}

func (s *server) repeatGet(path string) load {
	return repeat(func(ctx context.Context) error { return s.getter(ctx, path)() })
}

// eventLoad sends the day after the month, with far more sandboxes than there is time for. Each seed has its own.
func (b *bench) eventLoad(seed uint64) load {
	return func(ctx context.Context) error {
		nextDay := period{from: b.month().to, to: b.month().to.Add(24 * time.Hour)}
		_, err := b.large.load(ctx, generateSandboxes(loadRounds+seed, 1_000_000, nextDay))
		return err
	}
}

func (b *bench) reportLoads() []load {
	path := b.accruedReport()
	return []load{b.large.repeatGet(path), b.large.repeatGet(path + oneCustomer), b.large.repeatGet(path + byCustomer)}
}

// scanLoads each read the whole month: filters of History that match nothing, and an export.
func (b *bench) scanLoads() []load {
	month := b.month().query()
	return []load{
		b.large.repeatGet(historyPath + month + "&search=no-such-sandbox"),
		b.large.repeatGet(historyPath + month + "&provider=modal&routed=true"),
		b.large.repeatGet(exportPath + month),
	}
}

// repricingLoad changes a discount and reprices the whole month, each time that the last repricing has ended.
func (b *bench) repricingLoad() load {
	const path = "/autopilot/rates"
	percent := 0
	return repeat(func(ctx context.Context) error {
		var rates struct{ Repricing []any }
		if err := b.large.fetch(ctx, http.MethodGet, path, nil, &rates); err != nil || len(rates.Repricing) > 0 {
			time.Sleep(100 * time.Millisecond)
			return err
		}
		percent = percent%50 + 1
		body := fmt.Appendf(nil, `{"provider":"modal","discount_percent":%d,"reprice_since":%q}`, percent, b.from.Format(time.RFC3339))
		return b.large.send(ctx, b.large.owner, http.MethodPut, sandboxesPath+path, body, io.Discard)
	})
}
