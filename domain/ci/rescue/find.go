package rescue

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"autopilot/domain/alert"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/task"
)

const (
	// FindTask runs Service.Find every FindInterval. It polls, because time alone makes a wait too long.
	FindTask task.Kind = "ci.find_stalled_runs"
	// FindInterval is how often FindTask runs.
	FindInterval = 15 * time.Second
)

// Find begins a rescue for each run that has newly stalled where rescue is on. It calls nothing.
func (s *Service) Find(ctx context.Context) error {
	orgIDs, err := s.store.OrgsWithWaitingJobs(ctx, routing.WaitingWindow(s.now()))
	for _, orgID := range orgIDs {
		alert.CheckOrg(ctx, alert.CIRescue, orgID, func(ctx context.Context) error { return s.findIn(ctx, orgID) })
	}
	return err
}

func (s *Service) findIn(ctx context.Context, orgID string) error {
	// Where rescue is off, jobs can wait for a day. Looking first spares routing the write lock for all that time.
	var found []Rescue
	err := s.store.View(ctx, orgID, func(r Reader) (err error) {
		found, err = stalledAttempts(ctx, r, s.now())
		return err
	})
	if err != nil || len(found) == 0 {
		return err
	}

	return s.store.Update(ctx, orgID, func(tx Tx) error {
		found, err := stalledAttempts(ctx, tx, s.now())
		if err != nil {
			return err
		}
		return tx.AddRescues(ctx, found)
	})
}

// stalledAttempts returns a new rescue for each attempt that needs one.
func stalledAttempts(ctx context.Context, r Reader, now time.Time) (found []Rescue, err error) {
	jobs, err := stalledJobs(ctx, r, now)
	if err != nil {
		return nil, err
	}

	isOn := map[settings.Level]bool{}
	for _, job := range jobs {
		level := settings.Level{Repository: job.Run.Repository, WorkflowPath: job.Workflow.Path}
		if _, known := isOn[level]; !known {
			effective, err := effectiveAt(ctx, r, level, now)
			if err != nil {
				return nil, err
			}
			isOn[level] = effective.Rescue
		}
		if !isOn[level] {
			continue
		}

		i := slices.IndexFunc(found, func(other Rescue) bool { return other.Run == job.Run && other.Attempt == job.Report.Attempt })
		if i < 0 {
			i = len(found)
			found = append(found, newRescue(job, now))
		}
		found[i].Waiting = append(found[i].Waiting, job.Report.ID)
	}
	return found, nil
}

// stalledJobs leaves out the jobs of a provider that is only busy. Unlike routing's skipping of a provider, a stall does not
// lapse here, since the job is no less stuck for having been found late.
func stalledJobs(ctx context.Context, r Reader, now time.Time) ([]routing.Job, error) {
	window := routing.WaitingWindow(now)
	jobs, err := r.JobsWithoutRescue(ctx, window)
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	waiting, err := r.WaitingJobs(ctx, window)

	return slices.DeleteFunc(jobs, func(job routing.Job) bool {
		return !slices.ContainsFunc(waiting, func(w routing.WaitingJobs) bool {
			return w.Repository == job.Run.Repository && w.Provider == job.Provider && w.IsStalled()
		})
	}), err
}

func effectiveAt(ctx context.Context, r Reader, level settings.Level, now time.Time) (settings.Effective, error) {
	byLevel, err := r.SettingsAbove(ctx, level)
	return settings.Merge(byLevel, level, now).Effective, err
}

func newRescue(job routing.Job, now time.Time) Rescue {
	return Rescue{
		ID:           uuid.NewString(),
		Run:          job.Run,
		Attempt:      job.Report.Attempt,
		DecisionID:   job.DecisionID,
		WorkflowPath: job.Workflow.Path,
		Job:          job.Report.Name,
		Provider:     job.Provider,
		QueuedAt:     job.WaitingSince,
		State:        Checking,
		FoundAt:      now,
		DueAt:        now,
	}
}
