package db

import (
	"context"
	"sync/atomic"
	"time"

	"autopilot/domain/background"
)

const (
	heartbeatInterval = 100 * time.Millisecond
	// heartbeatTimeout gives up a connection that hangs, since another may work.
	heartbeatTimeout = 2 * time.Second
	// minSilence is more than a heartbeat takes on a machine that is only busy.
	minSilence = 250 * time.Millisecond
)

// silence holds when the first of the heartbeats that are still unanswered was sent.
type silence struct {
	since atomic.Pointer[time.Time]
}

// Heartbeat keeps Silence up to date until ctx ends.
func (d *DB) Heartbeat(ctx context.Context) {
	defer d.silence.since.Store(nil)
	for background.Sleep(ctx, heartbeatInterval) {
		d.silence.since.CompareAndSwap(nil, new(time.Now()))
		if d.answers(ctx) {
			d.silence.since.Store(nil)
		}
	}
}

// answers counts a prompt error as an answer, since a database that refuses keeps nobody waiting.
func (d *DB) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	_, err := d.priority.readers.ExecContext(ctx, `SELECT 1`) // a queue of reports is no hang
	return err == nil || ctx.Err() == nil
}

// Silence returns for how long the database has hung, or zero. A caller that would wait only so long for an answer takes this
// off its wait, so it can be patient with a busy database and still not wait for a hung one.
func (d *DB) Silence() time.Duration {
	since := d.silence.since.Load()
	if since == nil || time.Since(*since) < minSilence {
		return 0
	}
	return time.Since(*since)
}
