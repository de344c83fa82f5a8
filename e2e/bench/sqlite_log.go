package main

import (
	"context"
	"os"
	"time"
)

const logTargetMB = 200

// measureLog watches the size of SQLite's write-ahead log.
func (b *bench) measureLog(ctx context.Context) error {
	if b.Postgres != "" {
		return nil
	}

	var longest int64
	length := b.Traffic * 10 / 3
	err := during(ctx, append(b.reportLoads(), b.eventLoad(11)), func() error {
		for start := time.Now(); time.Since(start) < length; time.Sleep(10 * time.Millisecond) {
			file, err := os.Stat(b.large.database + "-wal")
			if err != nil {
				return err
			}
			longest = max(longest, file.Size())
		}
		return nil
	})
	if err == nil {
		b.results.under(english.Sprintf("SQLite's log, while reports repeat under events for %.0f s", length.Seconds()), float64(longest)/1e6, logTargetMB, "MB")
	}
	return err
}
