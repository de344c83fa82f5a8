package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"autopilot/domain/background"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/semaphore"
)

const (
	// maxLogBytes is how long SQLite's log gets before it is started again. In a long one, a page that many commits change
	// is copied to the database only once.
	maxLogBytes = 80 << 20

	// These are the waits for reports and for any other readers while the log is just too long. They grow with it.
	reportsWait = time.Second
	readersWait = 50 * time.Millisecond
	// maxReportsWait is also about the longest that a new report is held back.
	maxReportsWait = 3 * time.Second

	busyTimeout = 10 * time.Second
	allReports  = 1 << 30
)

// logKeeper keeps SQLite's write-ahead log short.
//
// SQLite starts the log again only at a moment when it is all copied and nobody reads it. Reports that overlap leave no such
// moment, so the keeper makes one: it holds new reports back until those in hand have ended. It copies on a connection
// of its own, so that writers wait only for the last few pages.
type logKeeper struct {
	db      *DB
	limit   int64
	reports *semaphore.Weighted

	ctx     context.Context // ends when the database closes
	stop    context.CancelFunc
	working sync.Mutex
	file    *os.File // the database, once it has been flushed
}

func newLogKeeper(d *DB) *logKeeper {
	k := &logKeeper{db: d, limit: maxLogBytes, reports: semaphore.NewWeighted(allReports)}
	k.ctx, k.stop = context.WithCancel(context.Background())
	return k
}

// afterCommit begins a restart if one is due. journal_size_limit cuts the file back after each, so its size is the log's.
func (k *logKeeper) afterCommit() {
	if k == nil || !k.working.TryLock() {
		return
	}
	file, err := os.Stat(k.db.path + "-wal")
	if err != nil || file.Size() <= k.limit {
		k.working.Unlock()
		return
	}

	go func() {
		defer k.working.Unlock()
		patience := min(file.Size()/k.limit, 20) // the longer the log, the longer each wait
		restarted, err := k.restart(patience)
		if err != nil && k.ctx.Err() == nil {
			slog.Warn("SQLite's log could not be shortened", "error", err)
		}
		if !restarted {
			// Something reads for long, such as a backup. Reports and writers get most of the time until it ends.
			background.Sleep(k.ctx, time.Duration(patience)*reportsWait)
		}
	}()
}

func (k *logKeeper) restart(patience int64) (restarted bool, err error) {
	if err := k.copyAndFlush(); err != nil {
		return false, err
	}

	drained, cancel := context.WithTimeout(k.ctx, min(time.Duration(patience)*reportsWait, maxReportsWait))
	defer cancel()
	if k.reports.Acquire(drained, allReports) != nil {
		return false, nil // a long report is no fault
	}
	defer k.reports.Release(allReports)

	if err := k.copyAndFlush(); err != nil {
		return false, err
	}
	return k.restartAsWriter(time.Duration(patience) * readersWait)
}

// copyAndFlush also waits for the disk. SQLite does that only once it has copied the last page, which is when writers are waiting.
func (k *logKeeper) copyAndFlush() (err error) {
	if err := k.db.priority.Checkpoint(k.ctx); err != nil {
		return err
	}
	if k.file == nil {
		if k.file, err = os.OpenFile(k.db.path, os.O_RDWR, 0); err != nil {
			return err
		}
	}
	return k.file.Sync()
}

// restartAsWriter takes the writer's connection, since writers that found the log locked would sleep for longer than it is.
func (k *logKeeper) restartAsWriter(wait time.Duration) (restarted bool, err error) {
	conn, err := k.db.writers.Conn(k.ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()

	ctx := context.WithoutCancel(k.ctx) // or the connection could keep the short timeout
	setTimeout := func(timeout time.Duration) error {
		_, err := conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA busy_timeout = %d`, timeout.Milliseconds()))
		return err
	}
	if err := setTimeout(wait); err != nil {
		return false, err
	}
	var blocked bool
	var frames, copied int64
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(RESTART)`).Scan(&blocked, &frames, &copied)
	return err == nil && !blocked, errors.Join(err, setTimeout(busyTimeout))
}

// close waits for a restart that is under way, and allows no other.
func (k *logKeeper) close() {
	if k != nil && k.ctx.Err() == nil {
		k.stop()
		k.working.Lock()
	}
}

// closeFile leaves the file open if a transaction has outlasted its pool. Closing any descriptor of a file drops all of the
// process's locks on it, and another process could then delete the log.
func (k *logKeeper) closeFile() error {
	if k == nil || k.file == nil {
		return nil
	}
	for _, pool := range []*sqlx.DB{k.db.readers, k.db.writers, k.db.priority.readers, k.db.priority.writers} {
		if pool.Stats().OpenConnections > 0 {
			return nil
		}
	}
	file := k.file
	k.file = nil
	return file.Close()
}

// Checkpoint copies SQLite's log into the database, without holding up writers. Bulk work should call it often, which keeps
// each copy small.
func (d *DB) Checkpoint(ctx context.Context) error {
	if d.dialect != SQLite {
		return nil
	}
	_, err := d.readers.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	return wrap("checkpoint the log", err)
}
