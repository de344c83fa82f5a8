// Package groupcommit lets concurrent requests share a transaction, and so share its wait for the disk.
package groupcommit

import (
	"context"
	"errors"
	"sync"
	"time"

	"autopilot/domain/background"
)

// ErrOverloaded means that too much is waiting, or that the server is stopping. The item was not stored.
var ErrOverloaded = errors.New("groupcommit: no room for more")

// Limits bound a Batcher. A weight is in the caller's own unit, such as events.
type Limits struct {
	// CommitWeight is the most that one commit takes, which keeps it short. A heavier item is committed alone.
	CommitWeight int
	// BriefWeight takes its place while MustBeBrief reports true. Set both or neither.
	BriefWeight int
	MustBeBrief func() bool
	// QueuedWeight is the most that may wait, over all keys.
	QueuedWeight int
	// CommitTimeout limits one commit.
	CommitTimeout time.Duration
}

func (l Limits) commitWeight() int {
	if l.MustBeBrief != nil && l.MustBeBrief() {
		return l.BriefWeight
	}
	return l.CommitWeight
}

// CommitFunc stores the items of one key, all or none.
type CommitFunc[T any] func(ctx context.Context, key string, items []T) error

// Batcher commits one key's items at a time, in order of arrival. Those that arrive during a commit share the next.
type Batcher[T any] struct {
	workers *background.Group
	limits  Limits
	commit  CommitFunc[T]

	mu           sync.Mutex
	queues       map[string][]*batch[T] // a key has an entry for as long as a goroutine drains it
	queuedWeight int
}

// batch is the items of one commit. Its err is set before done is closed.
type batch[T any] struct {
	items  []T
	weight int
	done   chan struct{}
	err    error
}

// New returns a Batcher whose commits run in workers.
func New[T any](workers *background.Group, limits Limits, commit CommitFunc[T]) *Batcher[T] {
	return &Batcher[T]{workers: workers, limits: limits, commit: commit, queues: map[string][]*batch[T]{}}
}

// Submit returns nil once item is committed. If ctx ends first, the item is still committed later,
// so the caller must not read it again.
func (b *Batcher[T]) Submit(ctx context.Context, key string, item T, weight int) error {
	joined := b.enqueue(key, item, max(1, weight))
	if joined == nil {
		return ErrOverloaded
	}
	select {
	case <-joined.done:
		return joined.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enqueue returns the batch that item joined, or nil if there is no room.
func (b *Batcher[T]) enqueue(key string, item T, weight int) *batch[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queuedWeight+weight > b.limits.QueuedWeight {
		return nil
	}
	queue, draining := b.queues[key]
	if !draining && !b.workers.Go("group commit", func(ctx context.Context) { b.drain(ctx, key) }) {
		return nil
	}

	if len(queue) == 0 || queue[len(queue)-1].weight+weight > b.limits.commitWeight() {
		queue = append(queue, &batch[T]{done: make(chan struct{})})
	}
	last := queue[len(queue)-1]
	last.items = append(last.items, item)
	last.weight += weight
	b.queues[key] = queue
	b.queuedWeight += weight
	return last
}

// drain commits a key's batches until none is left. A group commit serves several requests,
// so it runs under the server's context: one request's cancellation must not abort it.
func (b *Batcher[T]) drain(ctx context.Context, key string) {
	for next := b.dequeue(key); next != nil; next = b.dequeue(key) {
		next.err = background.Recover(func() error {
			ctx, cancel := context.WithTimeout(ctx, b.limits.CommitTimeout)
			defer cancel()
			return b.commit(ctx, key, next.items)
		})
		close(next.done)
	}
}

func (b *Batcher[T]) dequeue(key string) *batch[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queues[key]
	if len(queue) == 0 {
		delete(b.queues, key)
		return nil
	}
	b.queues[key] = queue[1:]
	b.queuedWeight -= queue[0].weight
	return queue[0]
}
