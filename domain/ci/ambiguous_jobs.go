package ci

import (
	"context"
	"slices"

	"autopilot/domain/account"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// AmbiguousJobsAt returns the jobs that fit several keys, at a level or below it.
func (s Services) AmbiguousJobsAt(ctx context.Context, caller account.Caller, input settings.Level) ([]routing.AmbiguousJob, error) {
	current, err := s.Settings.LevelSettings(ctx, caller, input)
	if err != nil {
		return nil, err
	}

	jobs, err := s.Routing.AmbiguousJobs(ctx, caller)
	return slices.DeleteFunc(jobs, func(job routing.AmbiguousJob) bool {
		workflow := settings.Level{Repository: job.Repository, WorkflowPath: job.Workflow.Path}
		return !slices.Contains(workflow.Chain(), current.Level)
	}), err
}
