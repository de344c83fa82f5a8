// Package background owns the server's goroutines, so that each one is stopped at shutdown and none can crash the process.
package background

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"
)

// restartDelay keeps a loop that panics at once from spinning.
const restartDelay = time.Second

// Group runs goroutines until Stop.
type Group struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.RWMutex // orders Go against Stop, as sync.WaitGroup requires
	running sync.WaitGroup
}

// NewGroup returns a Group with nothing running.
func NewGroup() *Group {
	ctx, cancel := context.WithCancel(context.Background())
	return &Group{ctx: ctx, cancel: cancel}
}

// Go runs fn in a goroutine, with a context that ends at Stop. A panic is logged under name.
// After Stop it runs nothing, and reports false.
func (g *Group) Go(name string, fn func(context.Context)) (started bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.running.Go(func() { g.run(name, fn) })
	return true
}

// Loop is Go for a function that runs until its context ends. After a panic it is started again.
func (g *Group) Loop(name string, fn func(context.Context)) {
	g.Go(name, func(ctx context.Context) {
		for g.run(name, fn) {
			if !Sleep(ctx, restartDelay) {
				return
			}
		}
	})
}

func (g *Group) run(name string, fn func(context.Context)) (panicked bool) {
	err := Recover(func() error {
		fn(g.ctx)
		return nil
	})
	if err != nil {
		slog.Error("a background goroutine panicked", "goroutine", name, "error", err)
	}
	return err != nil
}

// Stop cancels every goroutine and waits for them to return.
func (g *Group) Stop() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.running.Wait()
}

// Recover calls fn, and returns a panic as an error with its stack.
func Recover(fn func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return fn()
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
