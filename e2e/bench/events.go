package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	eventSenders = 16
	monthSeed    = 1
)

func (b *bench) month() period {
	return period{b.from, b.from.Add(month)}
}

func (b *bench) measurePlainInserts(ctx context.Context) (err error) {
	if b.plain, err = openPlain(ctx, filepath.Join(b.folder, "plain.db")); err != nil {
		return err
	}
	b.atEnd(b.plain.Close)
	var took time.Duration
	for batch := range batches(lives(monthSeed, b.Sandboxes, b.month())) {
		began := time.Now()
		if err := b.plain.insert(batch); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		took += time.Since(began)
	}
	b.plainRate = float64(b.Sandboxes) / took.Seconds()
	return nil
}

func (b *bench) measureEvents(ctx context.Context) error {
	began := time.Now()
	accepted, err := b.large.load(ctx, lives(monthSeed, b.Sandboxes, b.month()))
	if err != nil {
		return err
	}
	rate := float64(accepted) / time.Since(began).Seconds()
	b.results.atLeast("Durable events, in batches of 100", perSecond(rate), "plain inserts: "+perSecond(b.plainRate), rate/b.plainRate, 0.5)
	_, err = b.small.load(ctx, lives(monthSeed, b.Sandboxes/10, b.month()))
	return err
}

// load reports sandboxes, and fails unless every event is accepted.
func (s *server) load(ctx context.Context, sandboxes iter.Seq[life]) (int64, error) {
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
			if accepted.Add(int64(receipt.Accepted)); receipt.Accepted != len(batch) {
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
