// Soak kills the real server again and again under every kind of work, and checks that nothing it acknowledged is lost.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"autopilot/db/dbtest"
	"autopilot/e2e/binary"
)

type options struct {
	Kills    int           `help:"How many times to kill the server." default:"1000"`
	Timeout  time.Duration `help:"Stop killing after this long. The checks then have 5 minutes more." default:"15m"`
	Seed     uint64        `help:"Repeat the random choices of an earlier run."`
	Postgres string        `help:"Use a throwaway database of this PostgreSQL server, in place of SQLite." placeholder:"URL"`
}

func (o options) Validate() error {
	if o.Kills < 20 || o.Timeout <= 0 {
		return errors.New("--kills must be at least 20, and --timeout more than 0")
	}
	return nil
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("soak"),
		kong.Description("Kills AutoPilot under load, and checks everything that it acknowledged. Run it in the repository."))
	log.SetFlags(log.Ltime)
	o.Seed = cmp.Or(o.Seed, rand.Uint64())
	command.FatalIfErrorf(run(o))
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "autopilot-soak-")
	if err != nil {
		return err
	}
	if err := runIn(ctx, o, dir); err != nil {
		return fmt.Errorf("%w\nThe seed was %d. The server's log and any SQLite file are in %s", err, o.Seed, dir)
	}
	fmt.Println("Passed: everything that was acknowledged is stored once.")
	return os.RemoveAll(dir)
}

func runIn(ctx context.Context, o options, dir string) (err error) {
	deadline := time.Now().Add(o.Timeout)
	ctx, cancel := context.WithDeadlineCause(ctx, deadline.Add(checkTimeout), errors.New("time ran out before the checks ended"))
	defer cancel()

	at := installation{dir: dir, binary: filepath.Join(dir, "autopilot"), database: filepath.Join(dir, "autopilot.db")}
	log.Printf("building the server; the seed is %d", o.Seed)
	if err := binary.Build(ctx, at.binary); err != nil {
		return err
	}
	defer os.Remove(at.binary)
	if o.Postgres != "" {
		var drop func() error
		if at.database, drop, err = dbtest.CreatePostgres(ctx, o.Postgres); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, drop()) }()
	}

	s := newSoak(at, o.Seed)
	defer s.receiver.Close()
	err = s.run(ctx, o.Kills, deadline)
	s.counts.print(os.Stdout)
	if err != nil {
		return errors.Join(context.Cause(ctx), err)
	}
	if killed := s.counts.of(kills); killed < o.Kills {
		return fmt.Errorf("time ran out after %d of %d kills, though the checks passed; raise --timeout", killed, o.Kills)
	}
	return s.counts.requireAll()
}
