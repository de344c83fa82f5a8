package reports

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// Run is all that is known of one workflow run.
type Run struct {
	routing.RunKey
	Workflow  routing.Workflow
	Host      string             // of its GitHub; empty if that is not known
	Jobs      []routing.Job      // of every attempt, with placeholders, skipped jobs and a re-run's copies
	Decisions []routing.Decision // oldest first, without their candidates
}

// Run returns one run. It fails with CodeNotFound if the run has neither a job nor a decision.
func (s *Service) Run(ctx context.Context, caller account.Caller, input routing.RunKey) (Run, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (run Run, err error) {
		if run.RunKey, err = resolveRunKey(ctx, r, input); err != nil {
			return run, err
		}
		stored, err := r.Run(ctx, run.RunKey)
		if err != nil {
			return run, err
		}
		run.Decisions = stored.Decisions
		if run.Jobs, err = r.RunJobs(ctx, run.RunKey); err != nil {
			return run, err
		}
		if len(run.Jobs) == 0 && len(run.Decisions) == 0 {
			return run, explainPurged(ctx, r, caller, domain.Errorf(domain.CodeNotFound, "No job of that run has been recorded."))
		}
		run.Workflow = run.findWorkflow()

		// If several hosts have a repository of this name, nothing says which of them the run was on.
		named, err := r.RepositoriesNamed(ctx, run.Repository)
		if len(named) == 1 {
			run.Host = named[0].Host
		}
		return run, err
	})
}

func resolveRunKey(ctx context.Context, r Reader, input routing.RunKey) (routing.RunKey, error) {
	var problems domain.FieldErrors
	level := settings.Level{Repository: input.Repository}.Clean(&problems)
	id := parseRunID(input.ID, &problems)
	if len(problems) == 0 && (level.Repository == "" || id == "") {
		problems.Add("run_id", "is needed, together with repository")
	}
	if err := problems.Err(); err != nil {
		return routing.RunKey{}, err
	}
	level, err := level.Current(ctx, r)
	return routing.RunKey{Repository: level.Repository, ID: id}, err
}

// findWorkflow returns the workflow that reports list the run's jobs under.
func (r Run) findWorkflow() routing.Workflow {
	for _, job := range r.Jobs {
		if workflow := GroupOf(job).Workflow; workflow.Key() != "" {
			return workflow
		}
	}
	if len(r.Decisions) > 0 {
		return routing.Workflow{Path: r.Decisions[0].WorkflowPath}
	}
	return routing.Workflow{}
}
