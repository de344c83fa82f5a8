package rescue

import (
	"context"
	"errors"
	"slices"
	"time"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
)

const (
	// A queued job ends as soon as its run is cancelled. One that ended within cancelWindow of a call whose answer was lost
	// is taken to have been ended by that call. The window allows for clocks that differ.
	cancelWindow = time.Minute
	// stopTime is how long GitHub may take to stop a job that is running, with a margin.
	stopTime = 10 * time.Minute
)

// check cancels the run, unless something forbids that.
func (s *step) check(ctx context.Context) error {
	if !s.effective.Rescue {
		s.end(Unneeded, "")
		return nil
	}
	if s.api == nil {
		s.end(Declined, NoConnection)
		return nil
	}

	run, err := s.api.Run(ctx)
	if err != nil {
		return err
	}
	if run.Completed || run.Attempt != s.rescue.Attempt {
		s.end(Unneeded, "")
		return nil
	}
	obstacle, err := s.findObstacle(ctx, run)
	if err != nil {
		return err
	}

	// The jobs are read last, so that as little as possible can change before the cancel.
	jobs, err := s.api.Jobs(ctx)
	if err != nil {
		return err
	}
	s.rescue.Started = startedJobs(jobs, s.stored.Decisions)
	switch {
	case !s.rescue.isStillWaiting(jobs) || s.isBeingCancelled(jobs):
		s.end(Unneeded, "")
	case obstacle != "":
		s.end(Declined, obstacle)
	case len(s.rescue.Started) > 0:
		s.end(Declined, JobStarted)
	default:
		return s.cancel(ctx)
	}
	return nil
}

// isBeingCancelled reports whether someone else has cancelled the attempt, and GitHub has yet to end all of its jobs.
// Once work has begun, a cancelled job may only have passed its time limit, and the run is not rescued either way.
func (s *step) isBeingCancelled(jobs []routing.JobEvent) bool {
	return len(s.rescue.cancelledJobs(jobs)) > 0 && len(s.rescue.Started) == 0
}

func (s *step) cancel(ctx context.Context) error {
	err := s.change(ctx, &s.rescue.CancelAt, func() error { return s.api.Cancel(ctx, false) })
	isRefused := errors.Is(err, ErrRefused)
	switch {
	case err == nil:
		return s.markCancelled(ctx)
	case connection.KindOf(err) == connection.MissingPermission:
		s.end(Declined, NoWriteAccess)
	case isRefused && s.now().Sub(s.rescue.FoundAt) >= patience:
		s.end(Declined, Wedged)
	case isRefused:
		// Most likely the run has just ended, which the next check will see.
		s.wait(time.Minute)
	default:
		return err
	}
	return nil
}

// markCancelled tells routing first, so that no re-run can ask before its defaults are certain.
func (s *step) markCancelled(ctx context.Context) error {
	if err := s.routing.MarkRescued(ctx, s.orgID, s.rescue.Run, s.rescue.Attempt); err != nil {
		return err
	}
	s.rescue.State = Cancelled
	s.wait(stepGap)
	return nil
}

// confirmCancel finds out what became of a cancel whose answer was lost. GitHub does not say who cancelled a run, so only
// the time can show that it was not a person, whose run must stay cancelled.
func (s *step) confirmCancel(ctx context.Context) error {
	run, err := s.api.Run(ctx)
	if err != nil {
		return err
	}
	jobs, err := s.api.Jobs(ctx)
	if err != nil {
		return err
	}

	r := &s.rescue
	cancelled := r.cancelledJobs(jobs)
	isCancelled := len(cancelled) > 0 || run.Conclusion == conclusionCancelled
	followsCall := func(at time.Time) bool { return at.Sub(r.CancelAt).Abs() <= cancelWindow }
	// GitHub may give a cancelled job no end. The cancel still came before now, and before the run's own end.
	cancelledBy := s.now()
	if run.Completed {
		cancelledBy = run.UpdatedAt
	}

	elapsed := s.now().Sub(r.CancelAt)
	switch {
	case slices.ContainsFunc(cancelled, func(job routing.JobEvent) bool { return followsCall(job.Completed) }):
		return s.markCancelled(ctx)
	case run.Attempt != r.Attempt:
		s.end(Unneeded, "")
	case isCancelled && followsCall(cancelledBy):
		return s.markCancelled(ctx)
	case isCancelled:
		s.end(Abandoned, CancelUnconfirmed)
	case elapsed > cancelWindow && r.isStillWaiting(jobs):
		s.checkAgain()
	case run.Completed || elapsed > stopTime:
		s.end(Unneeded, "")
	default:
		s.wait(pollInterval)
	}
	return nil
}

// checkAgain follows a cancel that did nothing. Every condition may have changed since.
func (s *step) checkAgain() {
	s.rescue.CancelAt = time.Time{}
	if s.now().Sub(s.rescue.FoundAt) >= patience {
		s.end(Declined, Wedged)
		return
	}
	s.wait(stepGap)
}
