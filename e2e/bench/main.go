// Command bench loads the real binary over loopback, measures each baseline in the same run,
// and prints how the two compare with the targets. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Sandboxes int           `help:"How many to load. The targets are set for the default." default:"1000000"`
	Traffic   time.Duration `help:"How long each routing measure runs." default:"12s"`
	Timeout   time.Duration `help:"Give up after this long." default:"15m"`
	Postgres  string        `help:"Measure on throwaway databases of this PostgreSQL server. The baselines stay on SQLite." placeholder:"URL"`
	Bare      bool          `help:"Be the bare server." hidden:""`
}

func (o options) Validate() error {
	if o.Sandboxes < 1000 || o.Traffic < time.Second {
		return errors.New("--sandboxes must be at least 1000, and --traffic at least 1s")
	}
	return nil
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("bench"),
		kong.Description("Measures AutoPilot against its speed targets. Run it in the repository, on Linux."))
	log.SetFlags(log.Ltime)
	if o.Bare {
		command.FatalIfErrorf(serveBare())
	}
	command.FatalIfErrorf(run(o))
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("gave up after %v; raise --timeout or lower --sandboxes", o.Timeout))
	defer cancel()

	b := &bench{options: o}
	defer b.cleanup()
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{name: "building and starting the servers", run: b.start},
		{name: "loading events, and the plain tables", run: b.measureEvents},
		{name: "running reports", run: b.measureReports},
		{name: "paging through history", run: b.measureHistory},
		{name: "routing at full speed", run: b.measureRouting},
		{name: "routing while events load and reports run", run: b.measureBusyRouting},
		{name: "exporting, and asking what if", run: b.measureMemory},
		{name: "routing under budgets while events load", run: b.measureBudgetedRouting},
	} {
		log.Println(step.name)
		err = step.run(ctx)
		if err != nil {
			err = fmt.Errorf("%s: %w", step.name, errors.Join(context.Cause(ctx), err))
			break
		}
	}
	b.results.print(os.Stdout, o.Sandboxes)
	return err
}
