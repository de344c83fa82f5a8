package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"autopilot/domain/background"
	"autopilot/domain/ci/citest"
)

const (
	ciSamples     = 100
	ciP99TargetMS = 100
	// repricingInterval is less than a repricing of the default size takes, so one is always under way.
	repricingInterval = 3 * time.Second
)

// ciShapesBench measures CI routing and deliveries on awkward data, in bursts, and beside other work.
type ciShapesBench struct {
	*bench
	many, few *ciServer // few holds a tenth as many moved jobs
}

func (b *bench) ciShapeSteps() []step {
	shapes := &ciShapesBench{bench: b}
	return []step{
		{name: "building and starting the CI servers", run: shapes.start},
		{name: "loading moved jobs, and routing", run: shapes.measureMovedJobs},
		{name: "delivering to large runs", run: shapes.measureLargeRuns},
		{name: "sending a burst of deliveries", run: shapes.measureBurst},
		{name: "routing CI jobs while reports, exports and a repricing run", run: shapes.measureRoutingUnderLoad},
	}
}

func (b *bench) installCI(ctx context.Context, binary, name string) (*ciServer, error) {
	s, err := b.install(ctx, binary, filepath.Join(b.folder, name))
	if err != nil {
		return nil, err
	}
	return prepareCI(ctx, s)
}

func (b *ciShapesBench) start(ctx context.Context) error {
	binary, err := b.build(ctx)
	if err != nil {
		return err
	}
	if b.many, err = b.installCI(ctx, binary, "many.db"); err != nil {
		return err
	}
	b.few, err = b.installCI(ctx, binary, "few.db")
	return err
}

func (b *ciShapesBench) measureMovedJobs(ctx context.Context) error {
	if err := errors.Join(b.many.loadMovedJobs(ctx, b.MovedJobs), b.few.loadMovedJobs(ctx, b.MovedJobs/10)); err != nil {
		return err
	}
	took, err := medians(ciSamples, func() error { return b.many.route(ctx, 0) }, func() error { return b.few.route(ctx, 0) })
	if err != nil {
		return err
	}
	b.results.growth(english.Sprintf("CI routing with %d recently moved jobs", b.MovedJobs), took[0], took[1], 1.5)
	return nil
}

func (b *ciShapesBench) measureLargeRuns(ctx context.Context) error {
	for _, keys := range []int{4, 500} {
		if err := b.measureLargeRun(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

// measureLargeRun reports the worse of a job's first delivery, which replaces its placeholder, and its last, which prices it.
func (b *ciShapesBench) measureLargeRun(ctx context.Context, keys int) error {
	const repository = gitHubOwner + "/matrix"
	small, err := b.many.routedRuns(ctx, repository, ciSamples/jobsPerRun, runShape{keys: min(keys, jobsPerRun), jobs: jobsPerRun})
	if err != nil {
		return err
	}
	all, err := b.many.routedRuns(ctx, repository, 1, runShape{keys: keys, jobs: 1000})
	if err != nil {
		return err
	}

	// Every other one of the last jobs is timed. Under 500 keys, each of those is the first of its key.
	timedFrom := len(all) - 2*ciSamples
	if err := b.many.deliverAll(ctx, all[:timedFrom], "in_progress"); err != nil {
		return err
	}
	var large []citest.Job
	for pair := range slices.Chunk(all[timedFrom:], 2) {
		large = append(large, pair[0])
	}

	var worst []time.Duration
	for _, action := range []string{"queued", "completed"} {
		took, err := medians(ciSamples, b.many.deliverer(ctx, large, action), b.many.deliverer(ctx, small, action))
		if err != nil {
			return err
		}
		log.Printf("under %d keys, %s took %s against %s", keys, action, millis(took[0]), millis(took[1]))
		if worst == nil || ratio(took[0], took[1]) > ratio(worst[0], worst[1]) {
			worst = took
		}
	}
	b.results.atMost(fmt.Sprintf("A delivery to a run of 1,000 jobs under %d keys", keys), worst[0], "20 jobs", worst[1], 2)
	return nil
}

// slowCIReads are more than the server runs at once. The filters match little or nothing, so each list reads every job.
var slowCIReads = []string{
	"/report", "/report?provider=github", "/opportunities",
	"/jobs?conclusion=timed_out", "/jobs?job=absent", "/jobs?unpriced=true", "/jobs?provider=github&order=cost",
	"/decisions?repository=" + gitHubOwner + "/service-0",
	"/export.csv", "/export.csv?conclusion=failed",
}

func (b *ciShapesBench) measureRoutingUnderLoad(ctx context.Context) error {
	s := b.many
	idle, err := callAtFixedRate(ctx, b.Traffic/2, ciRouteInterval, s.route)
	if err != nil {
		return err
	}

	loads := []load{s.repriceRepeatedly}
	for _, path := range slowCIReads {
		loads = append(loads, repeat(func(ctx context.Context) error {
			return s.send(ctx, s.client, http.MethodGet, ciPath+"/autopilot"+path, nil, io.Discard)
		}))
	}
	b.results.note("CI routing p99 on an idle server", millis(p99Of(idle)))
	return during(ctx, loads, func() error {
		return b.timeCIRouting(ctx, s, "CI routing p99 under CI reports, lists, exports and a repricing")
	})
}

func (b *bench) timeCIRouting(ctx context.Context, s *ciServer, measure string) error {
	return b.timeRouting(ctx, measure, ciRouteInterval, ciP99TargetMS, s.route)
}

// repriceRepeatedly keeps changing the price of the runner that every job was moved from, which changes every saving.
func (s *ciServer) repriceRepeatedly(ctx context.Context) error {
	since := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	for round := 0; ; round++ {
		price := map[string]any{"label": defaultRunner, "usd_per_minute": 0.007 + float64(round%100)/100_000, "reprice_since": since}
		if err := s.callCI(ctx, s.owner, http.MethodPut, "/autopilot/own-runners", price, nil); err != nil {
			return err
		}
		if !background.Sleep(ctx, repricingInterval) {
			return nil
		}
	}
}
