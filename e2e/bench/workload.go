package main

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	agents     = 12
	customers  = 500
	batchSize  = 100
	typicalRun = 10 * time.Minute
	lifetime   = 2 * time.Hour
)

var (
	providers = []string{"modal", "daytona", "vercel", "runloop"}
	sizes     = []string{"sm", "md", "md", "lg", "xl"}
)

// sampleSandbox is one generated sandbox. Its tags are agent, customer and run, which is unique to it.
type sampleSandbox struct {
	provider, id, size   string
	agent, customer, run string
	startedAt, endsAt    time.Time
	expires              bool // it reports no stop
}

// generateSandboxes yields n sandboxes, evenly spread over a period, and the same ones for the same seed.
func generateSandboxes(seed uint64, n int, within period) iter.Seq[sampleSandbox] {
	return func(yield func(sampleSandbox) bool) {
		random := rand.New(rand.NewPCG(seed, 1))
		gap := within.to.Sub(within.from) / time.Duration(n)
		randomID := func() string {
			var id uuid.UUID
			binary.BigEndian.PutUint64(id[:8], random.Uint64())
			binary.BigEndian.PutUint64(id[8:], random.Uint64())
			return id.String()
		}
		for i := range n {
			s := sampleSandbox{
				provider:  providers[random.IntN(len(providers))],
				id:        randomID(),
				size:      sizes[random.IntN(len(sizes))],
				agent:     fmt.Sprint("agent-", random.IntN(agents)),
				customer:  fmt.Sprint("customer-", random.IntN(customers)),
				run:       randomID(),
				startedAt: within.from.Add(time.Duration(i) * gap).Truncate(time.Millisecond),
				expires:   random.IntN(50) == 0,
			}
			run := min(time.Duration(float64(typicalRun)*math.Exp(random.NormFloat64()*0.8)), lifetime)
			if s.expires {
				run = lifetime
			}
			s.endsAt = s.startedAt.Add(run).Truncate(time.Millisecond)
			if !yield(s) {
				return
			}
		}
	}
}

func (s sampleSandbox) startEvent() []byte {
	return fmt.Appendf(nil, `{"type":"started","provider":"%s","sandbox_id":"%s","at":"%s","size_class":"%s","expires_at":"%s",`+
		`"metadata":{"agent":"%s","customer":"%s","run":"%s"}}`,
		s.provider, s.id, s.startedAt.Format(time.RFC3339Nano), s.size, s.startedAt.Add(lifetime).Format(time.RFC3339Nano),
		s.agent, s.customer, s.run)
}

func (s sampleSandbox) stopEvent() []byte {
	return fmt.Appendf(nil, `{"type":"stopped","provider":"%s","sandbox_id":"%s","at":"%s"}`,
		s.provider, s.id, s.endsAt.Format(time.RFC3339Nano))
}

// events yields starts and stops in the order in which they happen, so that a stop finds its start already stored, as in real use.
func events(sandboxes iter.Seq[sampleSandbox]) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var running []*sampleSandbox // soonest to stop first
		for s := range sandboxes {
			for len(running) > 0 && running[0].endsAt.Before(s.startedAt) {
				if !yield(running[0].stopEvent()) {
					return
				}
				running = running[1:]
			}
			if !yield(s.startEvent()) {
				return
			}
			if !s.expires {
				at, _ := slices.BinarySearchFunc(running, s.endsAt, func(other *sampleSandbox, end time.Time) int {
					return other.endsAt.Compare(end)
				})
				running = slices.Insert(running, at, &s)
			}
		}
		for _, s := range running {
			if !yield(s.stopEvent()) {
				return
			}
		}
	}
}

// batches yields batchSize items at a time.
func batches[T any](items iter.Seq[T]) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var batch []T
		for item := range items {
			batch = append(batch, item)
			if len(batch) == batchSize {
				if !yield(batch) {
					return
				}
				batch = nil
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}
