package reports

import (
	"context"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

const maxJobNameBytes = 1024

// Filter narrows a report to some of the organization's jobs. The zero value matches every job.
type Filter struct {
	Level settings.Level // if set, only this repository or workflow
	// WorkflowName selects a workflow whose path is not known.
	WorkflowName string
	Job          string // its name in a report, which covers the legs of a matrix
	Provider     string
}

// Query selects the jobs of a report, as a caller writes it.
type Query struct {
	Period domain.PeriodQuery
	Filter Filter
}

// Resolve returns the query's period, and its filter in canonical form, under the name that its repository has now.
func (q Query) Resolve(ctx context.Context, r repositories.Reader, zone *time.Location, now time.Time) (domain.Period, Filter, error) {
	period, filter, err := q.parse(zone, now)
	if err == nil {
		filter.Level, err = filter.Level.Current(ctx, r)
	}
	return period, filter, err
}

func (q Query) parse(zone *time.Location, now time.Time) (domain.Period, Filter, error) {
	period, err := q.Period.Resolve(zone, now)
	if err != nil {
		return domain.Period{}, Filter{}, err
	}

	var problems domain.FieldErrors
	checkText := func(field, text string, maxBytes int) {
		if len(text) > maxBytes || !domain.IsValidText(text) {
			problems.Add(field, "must be text of at most %d bytes", maxBytes)
		}
	}
	checkText("workflow", q.Filter.WorkflowName, storage.MaxNameBytes)
	checkText("job", q.Filter.Job, maxJobNameBytes)
	checkText("provider", q.Filter.Provider, storage.MaxNameBytes)

	filter := Filter{Level: q.Filter.Level.Clean(&problems), Job: jobname.Normalize(q.Filter.Job), Provider: runners.ProviderKey(q.Filter.Provider)}
	if filter.Level.WorkflowPath == "" && strings.TrimSpace(q.Filter.WorkflowName) != "" {
		filter.WorkflowName = q.Filter.WorkflowName
	}
	return period, filter, problems.Err()
}
