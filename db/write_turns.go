package db

import (
	"context"
	"sync/atomic"
	"time"
)

// writeTurns orders the transactions that wait for SQLite's one writer, which database/sql would give to any of them at random.
//
// A channel serves those who wait on it in order of arrival. An ordinary write joins the line for the writer only when the
// ordinary write before it has ended. So an urgent write waits for one of them at most, and urgent writes cannot starve them.
type writeTurns struct {
	ordinary chan struct{}
	writer   chan struct{}
	waited   atomic.Int64 // in nanoseconds
}

func newWriteTurns() *writeTurns {
	return &writeTurns{ordinary: make(chan struct{}, 1), writer: make(chan struct{}, 1)}
}

// run calls write in its turn. With no writeTurns, as on PostgreSQL, that is at once.
func (t *writeTurns) run(ctx context.Context, urgent bool, write func() error) error {
	if t == nil {
		return write()
	}
	lines := []chan struct{}{t.ordinary, t.writer}
	if urgent {
		lines = lines[1:]
	}
	for _, line := range lines {
		if err := t.await(ctx, line); err != nil {
			return classify(err)
		}
		defer func() { <-line }()
	}
	return write()
}

func (t *writeTurns) await(ctx context.Context, line chan<- struct{}) error {
	began := time.Now()
	defer func() { t.waited.Add(int64(time.Since(began))) }()
	select {
	case line <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// WriterWait returns how long transactions have waited for SQLite's writer, in all. The pool's statistics do not include that.
func (d *DB) WriterWait() time.Duration {
	if d.turns == nil {
		return 0
	}
	return time.Duration(d.turns.waited.Load())
}
