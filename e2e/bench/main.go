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
	"slices"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Sandboxes int           `help:"How many to load. The targets are set for the default." default:"1000000"`
	MovedJobs int           `help:"How many CI jobs to move before routing is timed. The targets are set for the default." default:"30000"`
	Only      string        `xor:"measure" help:"Run one part: sandboxes, shapes, ci, or with --postgres, statistics." placeholder:"PART"`
	CI        bool          `xor:"measure" help:"Measure an import from GitHub and the CI pages, in place of sandboxes."`
	Bills     bool          `xor:"measure" help:"Measure the import of a 200 MB usage report from GitHub, in place of sandboxes."`
	Closing   bool          `xor:"measure" help:"Measure the closing of a month, in place of the other sandbox measures."`
	Purge     bool          `xor:"measure" help:"Measure a purge of old sandboxes, in place of the other sandbox measures."`
	Jobs      int           `help:"About how many CI jobs to import, with a repository for every 250. The targets are set for the default." default:"500000"`
	Keep      string        `help:"With --ci, use this new SQLite file and keep it." placeholder:"FILE"`
	Traffic   time.Duration `help:"How long each routing measure runs." default:"12s"`
	Timeout   time.Duration `help:"Give up after this long." default:"1h"`
	Postgres  string        `help:"Measure on throwaway databases of this PostgreSQL server. The baselines stay on SQLite." placeholder:"URL"`
	Bare      bool          `help:"Be the bare server." hidden:""`
	StandIn   bool          `help:"Be the stand-in for GitHub." hidden:""`
}

func (o options) Validate() error {
	if o.Sandboxes < 1000 || o.Jobs < 1000 || o.MovedJobs < 1000 || o.Traffic < time.Second {
		return errors.New("--sandboxes, --jobs and --moved-jobs must be at least 1000, and --traffic at least 1s")
	}
	if !slices.Contains([]string{"", "sandboxes", "shapes", "ci", "statistics"}, o.Only) || o.Only == "statistics" && o.Postgres == "" {
		return errors.New("--only takes sandboxes, shapes, ci, or with --postgres, statistics")
	}
	if o.Keep != "" && (!o.CI || o.Postgres != "") {
		return errors.New("--keep needs --ci, and cannot go with --postgres")
	}
	return nil
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("bench"),
		kong.Description("Measures AutoPilot against its speed targets. Run it in the repository, on Linux."))
	log.SetFlags(log.Ltime)
	switch {
	case o.Bare:
		command.FatalIfErrorf(serveBare())
	case o.StandIn:
		command.FatalIfErrorf(serveGitHub(o))
	default:
		command.FatalIfErrorf(run(o))
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, o.Timeout, fmt.Errorf("gave up after %v; raise --timeout or lower the size", o.Timeout))
	defer cancel()

	b := &bench{options: o}
	defer b.cleanup()
	steps, size := b.defaultSteps(), english.Sprintf("%d sandboxes", o.Sandboxes)
	if o.Only == "ci" {
		size = english.Sprintf("%d CI jobs", o.MovedJobs)
	}
	if o.CI {
		steps, size = (&ciBench{bench: b}).steps(), english.Sprintf("%d repositories", o.Jobs/jobsPerRepository)
	}
	if o.Closing {
		steps = b.closingSteps()
	}
	if o.Purge {
		steps = b.purgeSteps()
	}
	if o.Bills {
		steps, size = b.billSteps(), "a bill of 200 MB"
	}
	for _, step := range steps {
		log.Println(step.name)
		err = step.run(ctx)
		if err != nil {
			err = fmt.Errorf("%s: %w", step.name, errors.Join(context.Cause(ctx), err))
			break
		}
	}
	b.results.print(os.Stdout, size)
	return err
}

type step struct {
	name string
	run  func(context.Context) error
}

// defaultSteps is every part, or the one that --only names. A part's servers stop before the next part starts.
func (b *bench) defaultSteps() (steps []step) {
	add := func(part string, partSteps []step) {
		if b.Only == "" || b.Only == part {
			steps = append(append(steps, partSteps...), step{name: "stopping the servers", run: b.stopServers})
		}
	}
	add("sandboxes", b.sandboxSteps())
	add("shapes", b.shapeSteps())
	add("ci", b.ciShapeSteps())
	if b.Postgres != "" {
		add("statistics", b.statisticsSteps())
	}
	return steps
}

func (b *bench) stopServers(context.Context) error {
	b.cleanup()
	b.cleanups = nil
	return nil
}

func (b *bench) sandboxSteps() []step {
	return []step{
		{name: "building and starting the servers", run: b.start},
		{name: "loading events, and the plain tables", run: b.measureEvents},
		{name: "running reports", run: b.measureReports},
		{name: "filtering reports", run: b.measureFilters},
		{name: "paging through history", run: b.measureHistory},
		{name: "routing at full speed", run: b.measureRouting},
		{name: "loading the Overview, exporting, and asking what if", run: b.measureMemory},
		{name: "watching the log", run: b.measureLog},
		{name: "routing under load", run: b.measureBusyRouting},
		{name: "routing with the database hung", run: b.measureHungRouting},
		{name: "routing after a restart", run: b.measureRestart},
		{name: "routing under budgets while events load", run: b.measureBudgetedRouting},
		{name: "routing under budgets after a restart", run: b.measureBudgetedRestart},
	}
}
