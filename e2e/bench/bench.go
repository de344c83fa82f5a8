package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"autopilot/db/dbtest"
	"autopilot/e2e/binary"
)

const month = 30 * 24 * time.Hour

// bench holds the state that the measurements share.
type bench struct {
	options
	folder       string
	large, small *server // small holds a tenth as many sandboxes over the same days
	plain        *plainStore
	from         time.Time // when the month of sandboxes starts
	results      results
	cleanups     []func() error
}

func (b *bench) onCleanup(cleanup func() error) {
	b.cleanups = append(b.cleanups, cleanup)
}

func (b *bench) cleanup() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		if err := cleanup(); err != nil {
			log.Println("cleaning up:", err)
		}
	}
}

// build makes the temporary folder, and builds the binary in it.
func (b *bench) build(ctx context.Context) (path string, err error) {
	b.folder, err = os.MkdirTemp("", "autopilot-bench-")
	if err != nil {
		return "", err
	}
	b.onCleanup(func() error { return os.RemoveAll(b.folder) })
	path = filepath.Join(b.folder, "autopilot")
	return path, binary.Build(ctx, path)
}

func (b *bench) start(ctx context.Context) error {
	program, err := b.build(ctx)
	if err != nil {
		return err
	}
	b.large, err = b.install(ctx, program, filepath.Join(b.folder, "large.db"))
	if err != nil {
		return err
	}
	b.small, err = b.install(ctx, program, filepath.Join(b.folder, "small.db"))
	if err != nil {
		return err
	}
	b.plain, err = openPlain(ctx, filepath.Join(b.folder, "plain.db"))
	if err != nil {
		return err
	}
	b.onCleanup(b.plain.Close)
	b.from = monthStart()
	return nil
}

// monthStart makes the month end at noon two days ago, so that all of its sandboxes have ended, and every run reads buckets of the same widths.
func monthStart() time.Time {
	return time.Now().UTC().Truncate(24 * time.Hour).Add(-36*time.Hour - month)
}

// install serves a SQLite file, or with --postgres a new database there.
func (b *bench) install(ctx context.Context, program, file string, flags ...string) (_ *server, err error) {
	s := &server{binary: program, database: file, flags: flags}
	if b.Postgres != "" {
		var drop func() error
		s.database, drop, err = dbtest.CreatePostgres(ctx, b.Postgres)
		if err != nil {
			return nil, err
		}
		b.onCleanup(drop)
	}
	if err := s.serve(ctx, s.database); err != nil {
		return nil, err
	}
	b.onCleanup(func() error { return s.stop() }) // A restart replaces the process.
	return s, s.setUp(ctx)
}
