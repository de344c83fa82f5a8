package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autopilot/db"
)

const month = 30 * 24 * time.Hour

// bench is what the measures share.
type bench struct {
	options
	folder       string
	large, small *server // small holds a tenth as many sandboxes over the same days
	plain        *plainStore
	from         time.Time // of the month of sandboxes
	results      results
	cleanUps     []func() error
}

func (b *bench) atEnd(cleanUp func() error) {
	b.cleanUps = append(b.cleanUps, cleanUp)
}

func (b *bench) cleanUp() {
	for _, cleanUp := range slices.Backward(b.cleanUps) {
		if err := cleanUp(); err != nil {
			log.Println("cleaning up:", err)
		}
	}
}

func (b *bench) start(ctx context.Context) (err error) {
	if b.folder, err = os.MkdirTemp("", "autopilot-bench-"); err != nil {
		return err
	}
	b.atEnd(func() error { return os.RemoveAll(b.folder) })
	binary := filepath.Join(b.folder, "autopilot")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "autopilot/cmd/autopilot").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if b.large, err = b.install(ctx, binary, "large"); err != nil {
		return err
	}
	if b.small, err = b.install(ctx, binary, "small"); err != nil {
		return err
	}
	if b.plain, err = openPlain(ctx, filepath.Join(b.folder, "plain.db")); err != nil {
		return err
	}
	b.atEnd(b.plain.Close)
	// The month ends at noon two days ago, so its sandboxes have settled and every run cuts the same buckets.
	b.from = time.Now().UTC().Truncate(24 * time.Hour).Add(-36*time.Hour - month)
	return nil
}

func (b *bench) install(ctx context.Context, binary, name string) (_ *server, err error) {
	s := &server{binary: binary, database: filepath.Join(b.folder, name+".db")}
	if b.Postgres != "" {
		if s.database, err = b.newPostgresDatabase(ctx); err != nil {
			return nil, err
		}
	}
	if s.process, err = startProcess(exec.CommandContext(ctx, binary, "serve", "--addr", "127.0.0.1:0", "--db", s.database)); err != nil {
		return nil, err
	}
	b.atEnd(s.stop)
	return s, s.setUp(ctx)
}

func (b *bench) newPostgresDatabase(ctx context.Context) (string, error) {
	admin, err := sql.Open(string(db.Postgres), b.Postgres)
	if err != nil {
		return "", err
	}
	b.atEnd(admin.Close)
	name := "bench_" + strings.ToLower(rand.Text())
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE "+name); err != nil {
		return "", err
	}
	b.atEnd(func() error {
		_, err := admin.ExecContext(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)")
		return err
	})
	target, err := url.Parse(b.Postgres)
	if err != nil {
		return "", err
	}
	target.Path = name
	return target.String(), nil
}
