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
	p99TargetMS   = 20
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
	b.results.atLeast("Sandbox routing with a key", perSecond(rates[0]), "bare echo: "+perSecond(rates[1]), rates[0]/rates[1], 0.85)
	return nil
}

// measureBusyRouting changes prices, so nothing after it can be checked against the plain tables.
func (b *bench) measureBusyRouting(ctx context.Context) error {
	route := func(ctx context.Context, _ int) error {
		return b.large.call(ctx, http.MethodPost, "/route", []byte(routeBody), io.Discard)
	}
	ci, err := prepareCI(ctx, b.large)
	if err != nil {
		return err
	}
	timeBoth := func(mix string, loads ...load) error {
		return during(ctx, append(b.reportLoads(), loads...), func() error {
			return errors.Join(b.timeSandboxRouting(ctx, "Sandbox routing p99 under "+mix, route), b.timeCIRouting(ctx, ci, "CI routing p99 under the same"))
		})
	}

	if err := timeBoth("reports and events", b.eventLoad(10)); err != nil {
		return err
	}
	return timeBoth("reports, History filters, an export and a repricing", append(b.scanLoads(), b.repricingLoad())...)
}

// measureLatency times route while the loads run.
func (b *bench) measureLatency(ctx context.Context, measure string, route func(context.Context, int) error, loads ...load) error {
	return during(ctx, loads, func() error { return b.timeSandboxRouting(ctx, measure, route) })
}

func (b *bench) timeSandboxRouting(ctx context.Context, measure string, route func(context.Context, int) error) error {
	return b.timeRouting(ctx, measure, routeInterval, p99TargetMS, route)
}

func (b *bench) timeRouting(ctx context.Context, measure string, interval time.Duration, targetMS float64, route func(context.Context, int) error) error {
	latencies, err := callAtFixedRate(ctx, b.Traffic, interval, route)
	if err != nil {
		return err
	}
	p99 := p99Of(latencies)
	log.Printf("of %d routing calls, the median took %s and the slowest %s", len(latencies), millis(latencies[len(latencies)/2]), millis(slices.Max(latencies)))
	b.results.under(measure, p99.Seconds()*1000, targetMS, "ms")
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
