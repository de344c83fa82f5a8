package connection

import (
	"cmp"
	"context"
	"errors"

	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
)

const (
	// eventsPerStep ends a step early if its runs are large, which bounds its memory.
	eventsPerStep = 2000
	// outageRuns is how many different runs must fail in a row for the fault to be taken as GitHub's, and not theirs.
	outageRuns = 3
)

var errRepositorySkipped = errors.New("the run's repository has been set aside")

// runBatch is what has been read of some runs, and is yet to be stored.
type runBatch struct {
	runs       []TrackedRun
	events     []routing.Event
	newJobs    int
	failedRuns int // the new Progress.FailedRuns
}

// readRuns records the jobs of some runs. If GitHub stops answering, it records those that it has.
func (s *syncStep) readRuns(ctx context.Context, runs []TrackedRun) error {
	batch := runBatch{failedRuns: s.connection.Progress.FailedRuns}
	var stopped error
	for _, run := range runs {
		if stopped = cmp.Or(s.readRun(ctx, run, &batch), s.source.Pause()); stopped != nil || len(batch.events) >= eventsPerStep {
			break
		}
	}
	if errors.Is(stopped, errRepositorySkipped) {
		stopped = nil
	}
	return cmp.Or(s.record(ctx, batch), stopped)
}

// record stores the jobs first. After a crash in between, the runs are read again, which changes nothing and counts them once.
func (s *syncStep) record(ctx context.Context, batch runBatch) error {
	if len(batch.runs) == 0 {
		return nil
	}
	if err := s.routing.RecordPolled(ctx, s.connection.OrgID, batch.events); err != nil {
		return err
	}

	s.hasRead = true
	return s.save(ctx, func(tx Tx, p *Progress) error {
		p.Jobs += int64(batch.newJobs)
		p.FailedRuns = batch.failedRuns
		return tx.SaveTrackedRuns(ctx, batch.runs)
	})
}

// readRun adds a run to a batch, with its events if they can be read.
func (s *syncStep) readRun(ctx context.Context, run TrackedRun, batch *runBatch) error {
	var repository TrackedRepository
	err := s.view(ctx, func(r Reader) (err error) {
		// Reading the connection here stops the calls as soon as an admin disconnects.
		c, _, err := r.Connection(ctx)
		if err != nil || c.ID != s.connection.ID {
			return cmp.Or(err, errReplaced)
		}
		repository, err = r.TrackedRepository(ctx, run.RepositoryID)
		return err
	})
	if err != nil {
		return err
	}

	// The run is read before its jobs, so that it is never seen to be over while they are not.
	current := run.Run
	if run.Fetched {
		if current, err = s.source.Run(ctx, repository.Repository, run.ID); err != nil {
			return s.skipRun(ctx, repository, run, err, batch)
		}
	}
	if run.isStillIdle(current) {
		batch.runs = append(batch.runs, run.fetched(nil, s.connection.Progress, s.now()))
		return nil
	}

	file, failed, err := s.workflowFile(ctx, repository.Repository, current)
	if err != nil {
		return err
	}
	if failed && !run.hasFailedFor(workflowFilePatience, s.now()) {
		batch.runs = append(batch.runs, run.failed(s.now()))
		return nil
	}
	jobs, err := s.source.Jobs(ctx, repository.Repository, run.ID)
	if err != nil {
		return s.skipRun(ctx, repository, run, err, batch)
	}

	run.Run = current
	after := run.fetched(jobs, s.connection.Progress, s.now())
	batch.runs = append(batch.runs, after)
	batch.events = append(batch.events, eventsOf(repository.Repository, current, jobs, file)...)
	batch.newJobs += after.Jobs - run.Jobs
	batch.failedRuns = 0
	return nil
}

// skipRun adds a run that could not be read to a batch, put off for a while or given up as deleted.
// It returns an error if the cause is wider than that run.
func (s *syncStep) skipRun(ctx context.Context, repository TrackedRepository, run TrackedRun, cause error, batch *runBatch) error {
	problem, err := s.localProblem(ctx, cause)
	if err != nil {
		return err
	}
	readable, err := s.poll(ctx, repository)
	if err != nil || !readable {
		return cmp.Or(err, errRepositorySkipped)
	}

	if problem.Kind == NotFound {
		_, err := s.source.Run(ctx, repository.Repository, run.ID)
		again, err := s.localProblem(ctx, err)
		if err != nil {
			return err
		}
		if again != nil && again.Kind == NotFound {
			batch.runs = append(batch.runs, run.settled())
			return nil
		}
	}
	batch.runs = append(batch.runs, run.failed(s.now()))

	// Only a run's first failure counts, so that a few broken runs cannot keep the others waiting.
	if problem.Kind != Unreachable || run.Failures > 0 {
		return nil
	}
	batch.failedRuns++
	if batch.failedRuns < outageRuns {
		return nil
	}
	problem.RetryAfter = max(problem.RetryAfter, backoff(firstRetry, batch.failedRuns-outageRuns+1, maxOutageDelay))
	return problem
}

// eventsOf returns the events that a run's last deliveries would have been.
func eventsOf(repository Repository, run Run, jobs []routing.JobEvent, file jobname.File) []routing.Event {
	base := routing.Event{
		Repository:   repository.Name,
		RepositoryID: repository.ID,
		Host:         repository.Host,
		Private:      &repository.Private,
		RunID:        run.ID,
	}
	about := func(run *routing.RunEvent, job *routing.JobEvent) routing.Event {
		event := base
		event.Run = run
		event.Job = job
		return event
	}

	// The path comes first, so that no job is stored without it. The end comes last, so that no job seems to have been lost.
	state := routing.RunEvent{Attempt: run.Attempt, WorkflowPath: run.WorkflowPath, Completed: run.Completed, Updated: run.UpdatedAt}
	events := []routing.Event{about(&routing.RunEvent{Attempt: run.Attempt, WorkflowPath: run.WorkflowPath, Updated: run.UpdatedAt}, nil)}
	deploys := file.DeploymentMatcher()
	for _, job := range jobs {
		job.Deploys = deploys(job.Name)
		events = append(events, about(nil, &job))
	}
	if !run.Completed && run.Attempt > 1 {
		// A re-run shows that the attempt before it is over.
		state.Attempt--
		state.Completed = true
	}
	return append(events, about(&state, nil))
}
