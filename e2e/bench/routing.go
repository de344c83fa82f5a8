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
	b.onCleanup(bare.stop)

	// The two take turns, so that other load on the machine affects both equally.
	var rates [2]float64
	for range trafficRounds {
		for i, host := range []string{b.large.host, bare.host} {
			rate, err := measureThroughput(ctx, "http://"+host+sandboxesPath+"/route", b.large.key, routeBody, b.Traffic/trafficRounds)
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
	loads := []func(context.Context) error{func(ctx context.Context) error {
		// This loads the day after the month, with far more sandboxes than there is time to send.
		nextDay := period{from: b.month().to, to: b.month().to.Add(24 * time.Hour)}
		_, err := b.large.load(ctx, generateSandboxes(loadRounds, 10_000_000, nextDay))
		return err
	}}
	for _, options := range []string{"", oneCustomer, byCustomer} {
		loads = append(loads, func(ctx context.Context) error {
			get := b.large.getter(ctx, b.accruedReport()+options)
			for {
				if err := get(); err != nil {
					return err
				}
			}
		})
	}

	route := func(ctx context.Context, _ int) error {
		return b.large.call(ctx, http.MethodPost, "/route", []byte(routeBody), io.Discard)
	}
	return b.measureLatency(ctx, "Routing p99 while events load and reports run", route, loads...)
}

// measureLatency times route while each of loads runs. A load must go on until its context ends.
func (b *bench) measureLatency(ctx context.Context, measure string, route func(context.Context, int) error, loads ...func(context.Context) error) error {
	busy, stopLoad := context.WithCancel(ctx)
	defer stopLoad()
	var others errgroup.Group
	for _, load := range loads {
		others.Go(func() error { return load(busy) })
	}

	latencies, err := callAtFixedRate(ctx, b.Traffic, routeInterval, route)
	stopLoad()
	loadErr := others.Wait()
	if err != nil || !errors.Is(loadErr, context.Canceled) {
		return errors.Join(err, loadErr)
	}
	p99 := p99Of(latencies)
	median := latencies[len(latencies)/2]
	slowest := latencies[len(latencies)-1]
	log.Printf("of %d routing calls, the median took %s and the slowest %s", len(latencies), millis(median), millis(slowest))
	b.results.under(measure, p99.Seconds()*1000, p99TargetMS, "ms")
	return nil
}

// p99Of sorts the latencies.
func p99Of(latencies []time.Duration) time.Duration {
	slices.Sort(latencies)
	return latencies[len(latencies)*99/100]
}

// callAtFixedRate calls on a fixed schedule. It times each call from when it was due, to avoid coordinated omission:
// a stall counts against every call that it delays.
func callAtFixedRate(ctx context.Context, length, interval time.Duration, call func(context.Context, int) error) ([]time.Duration, error) {
	latencies := make([]time.Duration, length/interval)
	start := time.Now()
	calls, ctx := errgroup.WithContext(ctx)
	for i := 0; i < len(latencies) && ctx.Err() == nil; i++ {
		due := start.Add(time.Duration(i) * interval)
		time.Sleep(time.Until(due))
		calls.Go(func() error {
			err := call(ctx, i)
			latencies[i] = time.Since(due)
			return err
		})
	}
	return latencies, calls.Wait()
}
