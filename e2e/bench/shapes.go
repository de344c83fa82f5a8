package main

import (
	"context"
	"iter"
	"path/filepath"
	"time"
)

// runningShare gives 50,000 running sandboxes for a million.
const runningShare = 20

// shapesBench measures reports on data that is awkward for them. It has a large and a small server of its own.
type shapesBench struct {
	*bench
	servers []*server
	sizes   []int
}

func (b *bench) shapeSteps() []step {
	s := &shapesBench{bench: b, sizes: []int{b.Sandboxes, b.Sandboxes / 10}}
	return []step{
		{name: "loading sandboxes that share run ids", run: s.loadShared},
		{name: "measuring those", run: func(ctx context.Context) error { return s.measure(ctx, "run ids are shared") }},
		{name: "starting sandboxes that go on running", run: s.startRunning},
		{name: "measuring those", run: func(ctx context.Context) error {
			return s.measure(ctx, english.Sprintf("%d also run", b.Sandboxes/runningShare))
		}},
	}
}

func (s *shapesBench) loadShared(ctx context.Context) error {
	binary, err := s.build(ctx)
	if err != nil {
		return err
	}
	s.from = monthStart()
	for _, size := range s.sizes {
		server, err := s.install(ctx, binary, filepath.Join(s.folder, english.Sprintf("shapes-%d.db", size)))
		if err != nil {
			return err
		}
		s.servers = append(s.servers, server)
		if _, err := server.load(ctx, sharingRunIDs(generateSandboxes(0, size, s.month()))); err != nil {
			return err
		}
	}
	return awaitUpkeep(ctx, s.servers...)
}

// sharingRunIDs gives each run id to two or three sandboxes in a row.
func sharingRunIDs(sandboxes iter.Seq[sampleSandbox]) iter.Seq[sampleSandbox] {
	return func(yield func(sampleSandbox) bool) {
		var run string
		var i int
		for s := range sandboxes {
			if i%5 == 0 || i%5 == 2 {
				run = s.run
			}
			i++
			s.run = run
			if !yield(s) {
				return
			}
		}
	}
}

func (s *shapesBench) startRunning(ctx context.Context) error {
	lastHour := period{from: time.Now().Add(-time.Hour), to: time.Now()}
	for i, server := range s.servers {
		unstopped := func(yield func(sampleSandbox) bool) {
			for sandbox := range generateSandboxes(1, s.sizes[i]/runningShare, lastHour) {
				sandbox.expires = true
				if !yield(sandbox) {
					return
				}
			}
		}
		if _, err := server.load(ctx, unstopped); err != nil {
			return err
		}
	}
	return nil
}

func (s *shapesBench) measure(ctx context.Context, shape string) error {
	untilNow := period{from: s.unalignedPeriod().from, to: time.Now().UTC().Add(time.Hour)}
	for _, kind := range reportKinds {
		path := reportPath + untilNow.query() + "&basis=accrued" + kind.options
		took, err := medians(reportRuns, s.servers[0].getter(ctx, path), s.servers[1].getter(ctx, path))
		if err != nil {
			return err
		}
		s.results.growth("The report "+kind.name+", where "+shape, took[0], took[1], 3)
	}
	return s.measureMemoryOf(ctx, s.servers[0], "Peak memory, where "+shape)
}
