package rescue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/task"
)

const (
	// AdvanceTask is an organization's task that Service.Advance handles.
	AdvanceTask task.Kind = "ci.advance_rescues"
	// AdvanceConcurrency is how many organizations a server rescues runs for at once.
	AdvanceConcurrency = 4

	// stepGap is the pause that GitHub asks for between two changes.
	stepGap = time.Second
	// pollInterval is how often a run is read while it is expected to change.
	pollInterval = 10 * time.Second

	firstRetry = 10 * time.Second
	maxRetry   = 5 * time.Minute
	// GitHub asks for at least a minute when it names no time.
	minRateLimitWait = time.Minute
	// A rescue ends once GitHub has failed it minFailures times in a row, over its patience. A run that may have been
	// cancelled is worth outlasting an outage, or a rate limit's hour.
	minFailures       = 3
	patience          = 15 * time.Minute
	cancelledPatience = 2 * time.Hour
)

// errNoConnection is a Problem so that a run which is already cancelled waits for a connection that is being replaced.
var errNoConnection = &connection.Problem{
	Kind:    connection.NotFound,
	Message: "AutoPilot is no longer connected to the repository's owner on GitHub.",
}

// Advance takes one step of one of the organization's rescues, so that GitHub gets their calls one at a time.
func (s *Service) Advance(ctx context.Context, t task.Task) error {
	open, err := s.openRescues(ctx, t.OrgID)
	if err != nil || len(open) == 0 {
		return err
	}
	next, dueAt := nextOf(open, s.now())
	if wait := dueAt.Sub(s.now()); wait > 0 {
		return task.RunAfter(wait)
	}

	step, err := s.loadStep(ctx, t.OrgID, next)
	if err != nil {
		return err
	}
	if err := step.take(ctx); err != nil && !errors.Is(err, ErrChanged) {
		return err
	}
	return task.RunAfter(stepGap)
}

func (s *Service) openRescues(ctx context.Context, orgID string) (open []Rescue, err error) {
	err = s.store.View(ctx, orgID, func(r Reader) error {
		open, err = r.OpenRescues(ctx)
		return err
	})
	return open, err
}

// nextOf returns the rescue to work on, and when. A run that is ready to be re-run does not wait for more to be cancelled.
func nextOf(open []Rescue, now time.Time) (next Rescue, dueAt time.Time) {
	next = open[0]
	if i := slices.IndexFunc(open, func(r Rescue) bool { return r.State == Cancelled && !r.DueAt.After(now) }); i >= 0 {
		next = open[i]
	}

	dueAt = next.DueAt
	for _, r := range open {
		dueAt = domain.Later(dueAt, r.LimitedUntil)
	}
	return next, dueAt
}

// step is one turn of one rescue. Its methods change the rescue, and take stores the result.
type step struct {
	*Service
	orgID     string
	rescue    Rescue
	stored    routing.Run
	effective settings.Effective // as the settings are now
	api       RunAPI             // nil if nothing connects to the run's repository
}

func (s *Service) loadStep(ctx context.Context, orgID string, rescue Rescue) (*step, error) {
	st := &step{Service: s, orgID: orgID, rescue: rescue}
	err := s.store.View(ctx, orgID, func(r Reader) (err error) {
		if st.stored, err = r.Run(ctx, rescue.Run); err != nil {
			return err
		}
		st.effective, err = effectiveAt(ctx, r, rescue.Level(), s.now())
		return err
	})
	if err != nil {
		return nil, err
	}

	c, found, err := s.connections.Credentials(ctx, orgID)
	owner, _, _ := strings.Cut(rescue.Run.Repository, "/")
	if found && s.github != nil && strings.EqualFold(owner, c.Owner.Login) {
		st.api = s.github.OpenRun(c, rescue.Run)
	}
	return st, err
}

func (s *step) take(ctx context.Context) error {
	var err error
	switch {
	case s.rescue.CancelAt.IsZero():
		err = s.check(ctx)
	case s.api == nil:
		err = errNoConnection
	case s.rescue.State == Checking:
		err = s.confirmCancel(ctx)
	default:
		err = s.restart(ctx)
	}

	problem, failed := errors.AsType[*connection.Problem](err)
	switch {
	case failed:
		s.retryOrGiveUp(problem)
	case err != nil:
		return err
	default:
		s.rescue.Failures = 0
	}

	// The alert comes first. If the save then fails, the step is taken again, and the same alert is not raised twice.
	if err := s.alert(ctx); err != nil {
		return err
	}
	return s.save(ctx)
}

func (s *step) save(ctx context.Context) error {
	err := s.store.Update(ctx, s.orgID, func(tx Tx) error { return tx.SaveRescue(ctx, s.rescue) })
	s.rescue.Version++
	return err
}

func (s *step) wait(delay time.Duration) {
	s.rescue.DueAt = s.now().Add(delay)
}

func (s *step) end(state State, cause Cause) {
	s.rescue.State = state
	s.rescue.Cause = cause
	s.rescue.EndedAt = s.now()
	s.rescue.DueAt = time.Time{}
}

func (s *step) retryOrGiveUp(problem *connection.Problem) {
	const maxDoublings = 20 // far past maxRetry, and far short of an overflow
	r := &s.rescue
	if r.Failures == 0 {
		r.FailingSince = s.now()
	}
	r.Failures++

	state, limit := Declined, patience
	if !r.CancelAt.IsZero() {
		state = Abandoned
	}
	if state == Abandoned && problem.IsTemporary() {
		limit = cancelledPatience
	}
	if r.Failures >= minFailures && s.now().Sub(r.FailingSince) >= limit {
		r.Problem = problem
		s.end(state, GitHubFailed)
		return
	}

	delay := max(min(firstRetry<<min(r.Failures-1, maxDoublings), maxRetry), problem.RetryAfter)
	if problem.Kind == connection.RateLimited {
		delay = max(delay, minRateLimitWait)
		r.LimitedUntil = s.now().Add(delay)
	}
	// A call that may have acted has set a time already.
	r.DueAt = domain.Later(r.DueAt, s.now().Add(delay))
}

// change stores the intention to make a call in *sentAt, and then makes it. If GitHub clearly did not act, *sentAt is put back.
func (s *step) change(ctx context.Context, sentAt *time.Time, call func() error) error {
	// This is longer than a call may take, so that nobody reads the run for a result that is still on its way.
	const settleTime = 20 * time.Second
	before := *sentAt
	*sentAt = s.now()
	s.wait(settleTime)
	if err := s.save(ctx); err != nil {
		return err
	}

	err := call()
	if kind := connection.KindOf(err); errors.Is(err, ErrRefused) || kind != "" && kind != connection.Unreachable {
		*sentAt = before
	}
	return err
}
