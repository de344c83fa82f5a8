package connection

import (
	"context"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

const (
	// workflowFileMaxAge is how long a workflow's file is trusted for before a new run has it read again.
	workflowFileMaxAge = time.Hour
	// workflowFilePatience is how long a run is put off for a file that GitHub fails to give.
	workflowFilePatience = 10 * time.Minute
	workflowFolder       = ".github/workflows/"
)

// workflowFile returns what a run's workflow file says, and reads it if that is not known or may be out of date.
// A file that cannot be read stays as it was last known. If that may pass, failed is true and the next run asks again.
func (s *syncStep) workflowFile(ctx context.Context, repository Repository, run Run) (jobs jobname.File, failed bool, err error) {
	path, _, _ := strings.Cut(run.WorkflowPath, "@")
	if !strings.HasPrefix(path, workflowFolder) {
		return nil, false, nil // one of GitHub's own, or required from another repository
	}

	level := settings.Level{Repository: settings.CleanRepository(domain.Normalize(repository.Name)), WorkflowPath: settings.ReportedWorkflowPath(path)}
	var stored routing.WorkflowFile
	err = s.view(ctx, func(r Reader) (err error) {
		stored, err = r.WorkflowFile(ctx, level)
		return err
	})
	if err != nil || run.UpdatedAt.Sub(stored.ReadAt) < workflowFileMaxAge {
		return stored.Jobs, false, err
	}
	if s.failedFiles[level] {
		return stored.Jobs, true, nil
	}

	jobs, err = s.source.WorkflowJobs(ctx, repository, path)
	problem, err := s.localProblem(ctx, err)
	if err != nil {
		return nil, false, err
	}
	if problem != nil && problem.IsTemporary() {
		s.failedFiles[level] = true
		return stored.Jobs, true, nil
	}
	if problem != nil {
		jobs = stored.Jobs
	}
	return jobs, false, s.save(ctx, func(tx Tx, p *Progress) error {
		if problem != nil && problem.Kind == MissingPermission {
			p.WorkflowFilesDenied = true
		} else if problem == nil && repository.Private {
			p.WorkflowFilesDenied = false
		}
		return tx.SaveWorkflowFile(ctx, level, routing.WorkflowFile{Jobs: jobs, ReadAt: s.now(), Denied: problem != nil})
	})
}
