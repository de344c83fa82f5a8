package main

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	routeBody = `{"providers":["modal","daytona","vercel"],"size_class":"md"}`

	trafficRounds = 6
	routeInterval = 2 * time.Millisecond
	p99TargetMS   = 30
)

func (b *bench) measureRouting(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	bare, err := startProcess(exec.CommandContext(ctx, self, "--bare"))
	if err != nil {
		return err
	}
	b.atEnd(bare.stop)

	// The two take turns, so that whatever else the machine does weighs on both.
	var rates [2]float64
	for range trafficRounds {
		for i, host := range []string{b.large.host, bare.host} {
			rate, err := flood(ctx, "http://"+host+sandboxesPath+"/route", b.large.key, routeBody, b.Traffic/trafficRounds)
			if err != nil {
				return err
			}
			rates[i] += rate / trafficRounds
		}
	}
	b.results.atLeast("Sandbox routing with a key", perSecond(rates[0]), "bare echo: "+perSecond(rates[1]), rates[0]/rates[1], 0.6)
	return nil
}

func (b *bench) measureBusyRouting(ctx context.Context) error {
	busy, rest := context.WithCancel(ctx)
	defer rest()
	var others errgroup.Group
	others.Go(func() error {
		// The day after the month, with far more sandboxes than can be loaded in the time.
		_, err := b.large.load(busy, lives(loadRounds, 10_000_000, period{from: b.month().to, to: b.month().to.Add(24 * time.Hour)}))
		return err
	})
	for _, options := range []string{"", oneCustomer, byCustomer} {
		others.Go(func() (err error) {
			for get := b.large.getter(busy, reportPath+b.ragged().query()+options); err == nil; {
				err = get()
			}
			return err
		})
	}

	waits, err := b.large.routeSteadily(ctx, b.Traffic)
	rest()
	if failed := others.Wait(); err != nil || !errors.Is(failed, context.Canceled) {
		return errors.Join(err, failed)
	}
	slices.Sort(waits)
	log.Printf("of %d routing calls, the median took %s and the slowest %s", len(waits), millis(waits[len(waits)/2]), millis(waits[len(waits)-1]))
	b.results.under("Routing p99 while events load and reports run", waits[len(waits)*99/100].Seconds()*1000, p99TargetMS, "ms")
	return nil
}

// routeSteadily calls on a fixed schedule and times each call from when it was due, so that a stall counts against every call that it delays.
func (s *server) routeSteadily(ctx context.Context, length time.Duration) ([]time.Duration, error) {
	waits := make([]time.Duration, length/routeInterval)
	began := time.Now()
	calls, ctx := errgroup.WithContext(ctx)
	for i := 0; i < len(waits) && ctx.Err() == nil; i++ {
		due := began.Add(time.Duration(i) * routeInterval)
		time.Sleep(time.Until(due))
		calls.Go(func() error {
			err := s.call(ctx, http.MethodPost, "/route", []byte(routeBody), io.Discard)
			waits[i] = time.Since(due)
			return err
		})
	}
	return waits, calls.Wait()
}
