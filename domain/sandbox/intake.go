package sandbox

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"autopilot/domain"
)

const (
	// eventsPerCommit keeps a transaction short, since other writes wait for it.
	eventsPerCommit  = 1000
	maxWaitingEvents = 30_000
	commitTimeout    = 20 * time.Second
)

var errOverloaded = domain.Errorf(domain.CodeUnavailable, "Events are arriving faster than they can be stored. Send this batch again shortly.")

// intake lets the batches that arrive during one of an organization's commits share its next.
type intake struct {
	commit func(ctx context.Context, orgID string, submissions []*submission) error

	mu      sync.Mutex
	queues  map[string][]*group // an organization has an entry for as long as a goroutine drains it
	waiting int
}

// group is the submissions of one commit.
type group struct {
	submissions []*submission
	weight      int
	done        chan struct{}
	err         error
}

func newIntake(commit func(context.Context, string, []*submission) error) *intake {
	return &intake{commit: commit, queues: map[string][]*group{}}
}

// submit returns nil once sub is on disk. After any error it may or may not be, and is safe to send again.
func (in *intake) submit(ctx context.Context, orgID string, sub *submission) error {
	g := in.enqueue(orgID, sub)
	if g == nil {
		return errOverloaded
	}
	select {
	case <-g.done:
		return g.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (in *intake) enqueue(orgID string, sub *submission) *group {
	weight := max(1, len(sub.events)+len(sub.rejections))
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.waiting+weight > maxWaitingEvents {
		return nil
	}
	queue, draining := in.queues[orgID]
	if len(queue) == 0 || queue[len(queue)-1].weight+weight > eventsPerCommit {
		queue = append(queue, &group{done: make(chan struct{})})
	}
	g := queue[len(queue)-1]
	g.submissions = append(g.submissions, sub)
	g.weight = g.weight + weight
	in.queues[orgID] = queue
	in.waiting = in.waiting + weight
	if !draining {
		go in.drain(orgID)
	}
	return g
}

func (in *intake) drain(orgID string) {
	for g := in.next(orgID); g != nil; g = in.next(orgID) {
		in.store(orgID, g)
	}
}

func (in *intake) store(orgID string, g *group) {
	// The commit serves many requests, so it has none's context, and no middleware to catch its panic.
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	defer close(g.done)
	defer func() {
		if cause := recover(); cause != nil {
			g.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	g.err = in.commit(ctx, orgID, g.submissions)
}

func (in *intake) next(orgID string) *group {
	in.mu.Lock()
	defer in.mu.Unlock()
	queue := in.queues[orgID]
	if len(queue) == 0 {
		delete(in.queues, orgID)
		return nil
	}
	in.queues[orgID] = queue[1:]
	in.waiting = in.waiting - queue[0].weight
	return queue[0]
}
