package rescue

import (
	"context"
	"errors"
	"slices"
	"time"

	"autopilot/domain/ci/routing"
)

const (
	// A job with always() outlives a cancel. If it is only queued it may be on the stalled provider, and is forced after
	// queuedGrace. One that is running has stopTime to finish.
	queuedGrace = time.Minute
	// wedgedAfter is how long a run has to end after it was forced.
	wedgedAfter = 15 * time.Minute
)

// restart re-runs a cancelled run as soon as GitHub has ended it. Nothing but a newer run prevents that: a job that started
// after the check is run again, since that does less harm than leaving the run cancelled.
func (s *step) restart(ctx context.Context) error {
	run, err := s.api.Run(ctx)
	if err != nil {
		return err
	}
	r := &s.rescue
	switch {
	case run.Attempt > r.Attempt && r.RerunAt.IsZero():
		s.end(Rescued, RerunByOther)
		return nil
	case run.Attempt > r.Attempt:
		s.end(Rescued, "")
		return nil
	}

	jobs, err := s.api.Jobs(ctx)
	if err != nil {
		return err
	}
	r.Started = startedJobs(jobs, s.stored.Decisions)
	switch {
	case !run.Completed:
		return s.awaitEnd(ctx, jobs)
	case run.Conclusion != conclusionCancelled && len(r.cancelledJobs(jobs)) == 0:
		// The run got to its own end before the cancel took effect.
		s.end(Unneeded, "")
		return nil
	default:
		return s.rerun(ctx, run)
	}
}

func (s *step) awaitEnd(ctx context.Context, jobs []routing.JobEvent) error {
	r := &s.rescue
	grace := queuedGrace
	if slices.ContainsFunc(jobs, func(job routing.JobEvent) bool { return job.Stage == routing.InProgress }) {
		grace = stopTime
	}

	switch {
	case r.ForcedAt.IsZero() && s.now().Sub(r.CancelAt) >= grace:
		// Forcing twice does no harm, so this call needs no stored intention.
		if err := s.api.Cancel(ctx, true); err != nil && !errors.Is(err, ErrRefused) {
			return err
		}
		r.ForcedAt = s.now()
	case !r.ForcedAt.IsZero() && s.now().Sub(r.ForcedAt) >= wedgedAfter:
		s.end(Abandoned, Wedged)
		return nil
	}
	// A run that is slow to end is read less and less often.
	s.wait(min(max(s.now().Sub(r.CancelAt)/4, stepGap), time.Minute).Truncate(time.Second))
	return nil
}

func (s *step) rerun(ctx context.Context, run Run) error {
	// In a concurrency group, the re-run of an old commit would cancel the newer one.
	hasNewer, err := s.api.HasNewerRun(ctx, run)
	if err != nil {
		return err
	}
	if hasNewer {
		s.end(Abandoned, NewerRun)
		return nil
	}

	if err := s.change(ctx, &s.rescue.RerunAt, func() error { return s.api.Rerun(ctx) }); err != nil {
		return err
	}
	s.end(Rescued, "")
	return nil
}
