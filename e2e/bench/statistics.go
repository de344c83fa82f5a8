package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"time"

	"autopilot/db"
)

const (
	statisticsRuns = 21
	// sandboxesPerSample are loaded each time that events are timed.
	sandboxesPerSample = 200

	disableAutovacuum = `DO $$ DECLARE name text; BEGIN
		FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() LOOP
			EXECUTE format('ALTER TABLE %I SET (autovacuum_enabled = off)', name);
		END LOOP;
	END $$`
)

// statisticsBench compares two new PostgreSQL databases with the same rows, and no autovacuum.
// One gets an ANALYZE after loading. The other has only the statistics that the server gathers itself.
type statisticsBench struct {
	*bench
	fresh, analyzed *ciServer
	loaded          period
}

func (b *bench) statisticsSteps() []step {
	now := time.Now().UTC()
	s := &statisticsBench{bench: b, loaded: period{from: now.Add(-month), to: now.Add(-2 * 24 * time.Hour)}}
	return []step{
		{name: "loading two new PostgreSQL databases, and analyzing one", run: s.start},
		{name: "comparing the two", run: s.measure},
	}
}

func (b *statisticsBench) start(ctx context.Context) error {
	binary, err := b.build(ctx)
	if err != nil {
		return err
	}
	if b.fresh, err = b.newLoadedServer(ctx, binary); err != nil {
		return err
	}
	if b.analyzed, err = b.newLoadedServer(ctx, binary); err != nil {
		return err
	}
	return b.analyzed.execSQL(ctx, `ANALYZE`)
}

func (b *statisticsBench) newLoadedServer(ctx context.Context, binary string) (*ciServer, error) {
	s, err := b.install(ctx, binary, "")
	if err != nil {
		return nil, err
	}
	if err := s.execSQL(ctx, disableAutovacuum); err != nil {
		return nil, err
	}
	ci, err := prepareCI(ctx, s)
	if err != nil {
		return nil, err
	}
	if _, err := s.load(ctx, generateSandboxes(0, b.Sandboxes/20, b.loaded)); err != nil {
		return nil, err
	}
	return ci, ci.loadMovedJobs(ctx, b.MovedJobs/3)
}

func (s *server) execSQL(ctx context.Context, statement string) error {
	database, err := sql.Open(string(db.Postgres), s.database)
	if err != nil {
		return err
	}
	_, err = database.ExecContext(ctx, statement)
	return errors.Join(err, database.Close())
}

type timedTask struct {
	name string
	run  func() error
}

func (b *statisticsBench) tasks(ctx context.Context, s *ciServer) ([]timedTask, error) {
	jobs, err := s.routedRuns(ctx, routedRepository, statisticsRuns/jobsPerRun+1, ordinaryRun)
	if err != nil {
		return nil, err
	}
	var seed uint64
	loadMore := func() error {
		seed++
		from := b.loaded.to.Add(time.Duration(seed) * time.Hour)
		_, err := s.load(ctx, generateSandboxes(seed, sandboxesPerSample, period{from: from, to: from.Add(time.Hour)}))
		return err
	}
	getCI := func(path string) func() error {
		return func() error { return s.send(ctx, s.client, http.MethodGet, ciPath+"/autopilot"+path, nil, io.Discard) }
	}
	accrued := b.loaded.query() + "&basis=accrued"
	return []timedTask{
		{"sandbox events", loadMore},
		{"the report by customer", s.getter(ctx, reportPath+accrued+byCustomer)},
		{"a History page", s.getter(ctx, historyPath+accrued)},
		{"a History page of one customer", s.getter(ctx, historyPath+accrued+oneCustomer)},
		{"a GitHub delivery", s.deliverer(ctx, jobs, "completed")},
		{"CI routing", func() error { return s.route(ctx, 0) }},
		{"the CI report", getCI("/report")},
		{"a page of CI jobs", getCI("/jobs")},
	}, nil
}

func (b *statisticsBench) measure(ctx context.Context) error {
	fresh, err := b.tasks(ctx, b.fresh)
	if err != nil {
		return err
	}
	analyzed, err := b.tasks(ctx, b.analyzed)
	if err != nil {
		return err
	}
	for i, task := range fresh {
		took, err := medians(statisticsRuns, task.run, analyzed[i].run)
		if err != nil {
			return err
		}
		b.results.atMost("A new database: "+task.name, took[0], "after ANALYZE", took[1], 1.5)
	}
	return nil
}
