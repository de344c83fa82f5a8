package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"log"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	eventSenders = 16
	// loadRounds lets the server and the baseline take turns, so that other load on the machine affects both equally.
	loadRounds = 20
)

func (b *bench) month() period {
	return period{from: b.from, to: b.from.Add(month)}
}

// roundSandboxes returns one round's share of a month of n sandboxes.
func (b *bench) roundSandboxes(round, n int) iter.Seq[sampleSandbox] {
	from := b.from.Add(month / loadRounds * time.Duration(round))
	count := n*(round+1)/loadRounds - n*round/loadRounds
	return generateSandboxes(uint64(round), count, period{from: from, to: from.Add(month / loadRounds)})
}

func (b *bench) measureEvents(ctx context.Context) error {
	var accepted int64
	var plainTook, serverTook time.Duration
	for round := range loadRounds {
		for batch := range batches(b.roundSandboxes(round, b.Sandboxes)) {
			start := time.Now()
			if err := cmp.Or(ctx.Err(), b.plain.insert(batch)); err != nil {
				return err
			}
			plainTook += time.Since(start)
		}
		start := time.Now()
		more, err := b.large.load(ctx, b.roundSandboxes(round, b.Sandboxes))
		if err != nil {
			return err
		}
		accepted += more
		serverTook += time.Since(start)
		_, err = b.small.load(ctx, b.roundSandboxes(round, b.Sandboxes/10))
		if err != nil {
			return err
		}
	}
	rate := float64(accepted) / serverTook.Seconds()
	plainRate := float64(b.Sandboxes) / plainTook.Seconds()
	b.results.atLeast("Durable events, in batches of 100", perSecond(rate), "plain inserts: "+perSecond(plainRate), rate/plainRate, 0.75)
	if file, err := os.Stat(b.large.database); err == nil {
		log.Printf("the database file holds %d MB", file.Size()/1e6)
	}
	return nil
}

// load reports sandboxes, and fails unless every event is accepted.
func (s *server) load(ctx context.Context, sandboxes iter.Seq[sampleSandbox]) (int64, error) {
	var accepted atomic.Int64
	senders, ctx := errgroup.WithContext(ctx)
	senders.SetLimit(eventSenders)
	for batch := range batches(events(sandboxes)) {
		senders.Go(func() error {
			var receipt struct{ Accepted int }
			body := fmt.Appendf(nil, `{"events":[%s]}`, bytes.Join(batch, []byte(",")))
			if err := s.fetch(ctx, http.MethodPost, "/events", body, &receipt); err != nil {
				return err
			}
			accepted.Add(int64(receipt.Accepted))
			if receipt.Accepted != len(batch) {
				return fmt.Errorf("only %d of %d events were accepted", receipt.Accepted, len(batch))
			}
			return nil
		})
		if ctx.Err() != nil {
			break
		}
	}
	err := senders.Wait()
	return accepted.Load(), err
}
