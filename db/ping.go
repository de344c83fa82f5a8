package db

import (
	"context"
	"time"
)

const (
	// probeInterval bounds the writes that anyone can cause by calling /readyz.
	probeInterval = time.Second
	// sqliteProbeWait is how long a probe queues for SQLite's one writer.
	sqliteProbeWait = 500 * time.Millisecond
)

// writeProbe remembers how the last trial write went.
type writeProbe struct {
	turn     chan struct{} // a mutex that can be waited for with a context
	err      error
	passedAt time.Time
}

// Ping returns nil if the database can be read and written, and this server has the key to its secrets.
// It commits a real write, since nothing less shows a full disk, or a synchronous standby that has gone.
func (d *DB) Ping(ctx context.Context) error {
	if _, err := currentKey(ctx, d); err != nil {
		return err
	}

	select {
	case d.probe.turn <- struct{}{}:
		defer func() { <-d.probe.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if time.Since(d.probe.passedAt) < probeInterval {
		return nil
	}

	if d.dialect == SQLite {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, sqliteProbeWait)
		defer cancel()
	}
	err := Exec(ctx, d, "try a write",
		`INSERT INTO write_probes (id, probes) VALUES (0, 1) ON CONFLICT (id) DO UPDATE SET probes = write_probes.probes + 1`)
	if err != nil && d.dialect == SQLite && ctx.Err() != nil {
		return d.probe.err // The writer is busy with other work, which is no sign that anything has changed.
	}
	d.probe.err = err
	if err == nil {
		d.probe.passedAt = time.Now()
	}
	return err
}
