package routing

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

const (
	maxConclusionBytes = 32
	maxEventNameBytes  = 64
)

// Event is what GitHub says has happened to a workflow run or to one of its jobs. At most one of Job and Run is set.
// Text and times are given as they came, since Record cleans them in the same way for every source.
type Event struct {
	Repository string
	Private    *bool // nil if the source does not say
	RunID      int64
	Job        *JobEvent
	Run        *RunEvent
	Delivery   *Delivery // nil unless the event came by webhook
}

// JobEvent is the state of a job at one point in its life.
type JobEvent struct {
	ID           int64
	Attempt      int
	Name         string
	WorkflowName string
	Labels       []string
	Stage        Stage
	Gated        bool // it is waiting for an approval
	HadRunner    bool
	Conclusion   string
	Created      time.Time
	Started      time.Time
	Completed    time.Time
}

// RunEvent is the state of one attempt of a run.
type RunEvent struct {
	Attempt      int
	WorkflowPath string
	Completed    bool
}

// Delivery is the webhook call that brought an event. The setup page shows the latest, as proof that the webhook works.
type Delivery struct {
	EventName string
}

// Record stores an event before it returns. It is the only way in for jobs, and it is idempotent.
// It reports false for an event that identifies no job or run, of which only the Delivery is kept.
//
// Record has no caller to check, so whoever calls it must already know that the event belongs to the organization.
func (s *Service) Record(ctx context.Context, orgID string, event Event) (recorded bool, err error) {
	key, recorded := event.runKey()
	book := s.prices.CurrentBook(ctx)

	err = s.store.Update(ctx, orgID, func(tx Tx) error {
		if event.Delivery != nil {
			name := domain.Truncate(event.Delivery.EventName, maxEventNameBytes)
			if err := tx.TouchWebhook(ctx, name, s.now(), recorded && event.Job != nil); err != nil {
				return err
			}
		}
		if !recorded {
			return nil
		}
		key.Repository, err = repositories.Identify(ctx, tx, repositories.Sighting{Name: key.Repository, Private: event.Private}, s.now())
		if err != nil {
			return err
		}
		return applyEvent(ctx, tx, book, key, event)
	})
	return recorded, err
}

// runKey returns the run that the event is about, if it is about one.
func (e Event) runKey() (key RunKey, ok bool) {
	key = RunKey{
		Repository: settings.CleanRepository(domain.Normalize(e.Repository)),
		ID:         strconv.FormatInt(e.RunID, 10),
	}
	hasSubject := e.Run != nil
	if e.Job != nil {
		hasSubject = e.Job.ID != 0 && e.Job.Stage != Unreported
	}
	return key, hasSubject && key.Repository != "" && e.RunID != 0
}

func applyEvent(ctx context.Context, tx Tx, book *pricing.Book, key RunKey, event Event) error {
	overrides, err := tx.Overrides(ctx)
	if err != nil {
		return err
	}
	catalog := runners.NewCatalog(book, overrides)

	run, err := tx.Run(ctx, key)
	if err != nil {
		return err
	}
	stored := run.Jobs

	if event.Job != nil {
		run = run.withReport(event.jobReport(catalog), domain.Truncate(event.Job.WorkflowName, storage.MaxNameBytes))
	} else {
		run = run.withRunEvent(*event.Run)
		if err := tx.SaveRun(ctx, run); err != nil {
			return err
		}
	}

	level := settings.Level{Repository: key.Repository, WorkflowPath: settings.CleanWorkflowPath(run.WorkflowPath)}
	if err := tx.TouchLevel(ctx, level); err != nil {
		return err
	}
	return updateRun(ctx, tx, catalog, run, stored)
}

// jobReport returns the event's job in the form that is stored.
func (e Event) jobReport(catalog *runners.Catalog) JobReport {
	job := e.Job
	report := JobReport{
		ID:        job.ID,
		Attempt:   max(job.Attempt, 1),
		Name:      domain.Truncate(job.Name, storage.MaxNameBytes),
		Label:     catalog.Identify(runners.Reported{Labels: job.Labels}),
		Stage:     job.Stage,
		Gated:     job.Gated,
		HadRunner: job.HadRunner,
		Public:    e.Private != nil && !*e.Private,
		Created:   storage.Timestamp(job.Created),
	}

	// GitHub gives a queued job a start time too, which only repeats its creation time.
	if job.Stage >= InProgress {
		report.Started = storage.Timestamp(job.Started)
	}
	if job.Stage == Completed {
		report.Completed = storage.Timestamp(job.Completed)
		report.Conclusion = domain.Truncate(job.Conclusion, maxConclusionBytes)
	}
	return report
}

// withRunEvent returns the run with an event applied.
func (r Run) withRunEvent(event RunEvent) Run {
	// GitHub's own workflows, such as Dependabot's, have a path that is not a file. Such a path is kept as it came.
	asSent := domain.Truncate(event.WorkflowPath, storage.MaxNameBytes)
	r.WorkflowPath = cmp.Or(settings.CleanWorkflowPath(event.WorkflowPath), asSent, r.WorkflowPath)
	if event.Completed {
		r.EndedAttempt = max(r.EndedAttempt, event.Attempt, 1)
	}
	return r
}
