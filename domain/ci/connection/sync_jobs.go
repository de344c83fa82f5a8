package connection

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

const (
	// eventsPerStep ends a step early if its runs are large, which bounds its memory.
	eventsPerStep = 2000
	// workflowFileMaxAge is how long a workflow's file is trusted for before a new run has it read again.
	workflowFileMaxAge = time.Hour
	workflowFolder     = ".github/workflows/"
)

var errRepositorySkipped = errors.New("the run's repository has been set aside")

// runBatch is what has been read of some runs, and is yet to be stored.
type runBatch struct {
	runs    []TrackedRun
	events  []routing.Event
	newJobs int
}

// readRuns records the jobs of some runs. If GitHub stops answering, it records those that it has.
func (s *syncStep) readRuns(ctx context.Context, runs []TrackedRun) error {
	var batch runBatch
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

	current, jobs, err := s.fetchRun(ctx, repository.Repository, run)
	if err != nil {
		if run, err = s.skipRun(ctx, repository, run, err); err == nil {
			batch.runs = append(batch.runs, run)
		}
		return err
	}
	file, err := s.workflowFile(ctx, repository.Repository, current)
	if err != nil {
		return err
	}

	run.Run = current
	after := run.fetched(jobs, s.connection.Progress, s.now())
	batch.runs = append(batch.runs, after)
	batch.events = append(batch.events, eventsOf(repository.Repository, current, jobs, file)...)
	batch.newJobs += after.Jobs - run.Jobs
	return nil
}

// fetchRun reads the run before its jobs, so that it is never seen to be over while they are not.
func (s *syncStep) fetchRun(ctx context.Context, repository Repository, tracked TrackedRun) (run Run, jobs []routing.JobEvent, err error) {
	run = tracked.Run
	if tracked.Fetched {
		if run, err = s.source.Run(ctx, repository, run.ID); err != nil {
			return run, nil, err
		}
	}
	jobs, err = s.source.Jobs(ctx, repository, run.ID)
	return run, jobs, err
}

// skipRun returns a run that could not be read, put off for a while or given up as deleted.
// It returns an error if the cause is wider than that run.
func (s *syncStep) skipRun(ctx context.Context, repository TrackedRepository, run TrackedRun, cause error) (TrackedRun, error) {
	problem, err := s.localProblem(ctx, cause)
	if err != nil {
		return run, err
	}
	readable, err := s.poll(ctx, repository)
	if err != nil || !readable {
		return run, cmp.Or(err, errRepositorySkipped)
	}

	if problem.Kind == NotFound {
		_, err := s.source.Run(ctx, repository.Repository, run.ID)
		if problem, err = s.localProblem(ctx, err); err != nil {
			return run, err
		}
		if problem != nil && problem.Kind == NotFound {
			return run.deleted(), nil
		}
	}
	return run.failed(s.now()), nil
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
		// Once a job has started, GitHub no longer says that it waited for an approval. Only one with an environment can have.
		job.Gated = job.Gated || deploys(job.Name)
		events = append(events, about(nil, &job))
	}
	if !run.Completed && run.Attempt > 1 {
		// A re-run shows that the attempt before it is over.
		state.Attempt--
		state.Completed = true
	}
	return append(events, about(&state, nil))
}

// workflowFile returns what a run's workflow file says, and reads it if that is not known or may be out of date.
// A file that cannot be read stays as it was last known.
func (s *syncStep) workflowFile(ctx context.Context, repository Repository, run Run) (jobname.File, error) {
	path, _, _ := strings.Cut(run.WorkflowPath, "@")
	if !strings.HasPrefix(path, workflowFolder) {
		return nil, nil // one of GitHub's own, or required from another repository
	}

	level := settings.Level{Repository: settings.CleanRepository(domain.Normalize(repository.Name)), WorkflowPath: settings.ReportedWorkflowPath(path)}
	var stored routing.WorkflowFile
	err := s.view(ctx, func(r Reader) (err error) {
		stored, err = r.WorkflowFile(ctx, level)
		return err
	})
	if err != nil || run.UpdatedAt.Sub(stored.ReadAt) < workflowFileMaxAge {
		return stored.Jobs, err
	}

	jobs, err := s.source.WorkflowJobs(ctx, repository, path)
	problem, err := s.localProblem(ctx, err)
	if err != nil {
		return nil, err
	}
	if problem != nil {
		jobs = stored.Jobs
	}
	return jobs, s.save(ctx, func(tx Tx, p *Progress) error {
		if problem != nil && problem.Kind == MissingPermission {
			p.WorkflowFilesDenied = true
		} else if problem == nil && repository.Private {
			p.WorkflowFilesDenied = false
		}
		return tx.SaveWorkflowFile(ctx, level, routing.WorkflowFile{Jobs: jobs, ReadAt: s.now()})
	})
}
