// Package task describes durable background work. The domain enqueues a Task in the transaction that causes it,
// and db/queue runs it. It is called a task because a job, in this product, is a GitHub Actions job.
package task

import (
	"context"
	"errors"
	"time"
)

// Kind names a type of task, and selects its Handler. It is stored, so a released one is never renamed.
type Kind string

// Task says what to work on. The state of the work lives in the tables of its own subject.
// The queue holds equal tasks once, and never runs one in two places at a time while its lease holds.
type Task struct {
	Kind  Kind
	OrgID string // empty for work on the whole installation
	Key   string // tells apart one organization's tasks of a kind
}

// Handler does a task. It must be idempotent, since a task runs again after an error, a panic or a crash.
// Keep each of its transactions short: on SQLite, one that outlasts the lease keeps the lease from being renewed.
type Handler func(context.Context, Task) error

// ErrUnfinished is a Handler's answer when it has made progress and has more to do.
// The task goes to the back of the queue, so that long work takes turns with the rest.
var ErrUnfinished = errors.New("task: more to do")

// RunAfter is ErrUnfinished for a Handler whose next step is not due for a while. Enqueueing the task cuts the wait short.
func RunAfter(delay time.Duration) error {
	return postponedError{delay: delay}
}

// DelayOf returns the delay of a RunAfter, and zero for any other error.
func DelayOf(err error) time.Duration {
	postponed, _ := errors.AsType[postponedError](err)
	return postponed.delay
}

type postponedError struct {
	delay time.Duration
}

func (e postponedError) Error() string { return "task: more to do in " + e.delay.String() }
func (e postponedError) Unwrap() error { return ErrUnfinished }
