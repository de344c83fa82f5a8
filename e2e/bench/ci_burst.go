package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"autopilot/domain/ci/citest"
)

const (
	burstRepository = gitHubOwner + "/burst"
	burstLength     = time.Second
	// deliveryBytes is the size of a real workflow_job delivery.
	deliveryBytes = 20 << 10
)

// measureBurst sends 2,000 deliveries within one second, and routes until the last is answered.
func (b *ciShapesBench) measureBurst(ctx context.Context) error {
	s := b.many
	requests, err := s.burst(ctx)
	if err != nil {
		return err
	}

	var answered []time.Duration
	refusals := make([]error, len(requests))
	sending, sent := context.WithCancel(ctx)
	defer sent()
	var sender errgroup.Group
	sender.Go(func() (err error) {
		defer sent()
		answered, err = callAtFixedRate(ctx, burstLength, burstLength/time.Duration(len(requests)), func(_ context.Context, i int) error {
			refusals[i] = s.post(requests[i]) // A refusal is a miss, which the count of stored jobs shows.
			return nil
		})
		return err
	})

	var slowestRoute time.Duration
	for sending.Err() == nil && err == nil {
		var routed []time.Duration
		routed, err = callAtFixedRate(ctx, burstLength/2, ciRouteInterval, s.route)
		slowestRoute = max(slowestRoute, slices.Max(routed))
	}
	if err := errors.Join(err, sender.Wait()); err != nil {
		return err
	}
	if refusal := cmp.Or(refusals...); refusal != nil {
		log.Println("the first refusal:", refusal)
	}

	var report struct{ Totals struct{ Jobs, Estimated int } }
	if err := s.callCI(ctx, s.client, http.MethodGet, "/autopilot/report?repository="+burstRepository, nil, &report); err != nil {
		return err
	}
	stored := report.Totals.Jobs - report.Totals.Estimated
	b.results = append(b.results, result{
		measure:  english.Sprintf("%d GitHub deliveries within one second", len(requests)),
		measured: english.Sprintf("%d stored", stored),
		target:   "all",
		met:      stored == len(requests),
	})
	b.results.under("The slowest answer to one of them", slices.Max(answered).Seconds()*1000, 10_000, "ms")
	b.results.under("The slowest CI routing call meanwhile", slowestRoute.Seconds()*1000, 1000, "ms")
	return nil
}

// burst returns the ends of one run of 1,000 jobs, mixed with those of 50 runs of 20. Each takes a connection of its own.
func (s *ciServer) burst(ctx context.Context) (requests []*http.Request, err error) {
	large, err := s.routedRuns(ctx, burstRepository, 1, runShape{keys: 4, jobs: 1000})
	if err != nil {
		return nil, err
	}
	small, err := s.routedRuns(ctx, burstRepository, len(large)/jobsPerRun, ordinaryRun)
	if err != nil {
		return nil, err
	}

	for i := range large {
		for _, d := range []citest.Delivery{large[i].Event("completed"), small[i].Event("completed")} {
			d.Body = append(d.Body, bytes.Repeat([]byte(" "), deliveryBytes-len(d.Body))...)
			request, err := s.signed(ctx, d)
			if err != nil {
				return nil, err
			}
			request.Close = true
			requests = append(requests, request)
		}
	}
	return requests, nil
}
