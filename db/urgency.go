package db

import (
	"context"
	"sync/atomic"
	"time"

	"autopilot/domain/background"
)

const (
	// urgencyLasts is how long after an urgent write another is expected.
	urgencyLasts = 30 * time.Second

	// maxGiveWay keeps a flood of urgent writes from shutting reports out.
	maxGiveWay  = time.Second
	giveWayPoll = 10 * time.Millisecond
)

// urgency follows the urgent writes, so that work which can wait keeps out of their way.
type urgency struct {
	inHand atomic.Int32
	latest atomic.Pointer[time.Time]
}

func (u *urgency) during(write func() error) error {
	u.latest.Store(new(time.Now()))
	u.inHand.Add(1)
	defer u.inHand.Add(-1)
	return write()
}

// giveWay waits while urgent writes are queuing. An organization's take turns, so once a busy database needs longer for each
// than they take to arrive, their queue grows without end. Nothing else lowers the priority of a report inside PostgreSQL.
func (u *urgency) giveWay(ctx context.Context) {
	for waited := time.Duration(0); u.inHand.Load() > 1 && waited < maxGiveWay; waited += giveWayPoll {
		if !background.Sleep(ctx, giveWayPoll) {
			return
		}
	}
}

// HasUrgentWriters reports whether an urgent write has lately come to SQLite's one writer. Bulk writes should then be brief.
func (d *DB) HasUrgentWriters() bool {
	latest := d.urgency.latest.Load()
	return d.dialect == SQLite && latest != nil && time.Since(*latest) < urgencyLasts
}
