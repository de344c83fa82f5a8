package routing

import (
	"cmp"
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/settings"
)

// WorkflowFile is a workflow's file as it was last read from GitHub.
type WorkflowFile struct {
	Jobs   jobname.File
	ReadAt time.Time
	Denied bool // GitHub refused it at ReadAt, so Jobs is from before
}

// WorkflowFileReader reads the workflow files that a connection to GitHub has stored.
type WorkflowFileReader interface {
	// WorkflowFile returns the zero value for a file that has not been read.
	WorkflowFile(ctx context.Context, workflow settings.Level) (WorkflowFile, error)
}

// namesFromFile returns the display names that the request's workflow file gives to its jobs, by normalized key.
func namesFromFile(ctx context.Context, r WorkflowFileReader, request Request) (map[string]string, error) {
	if len(request.Jobs) == 0 || request.WorkflowPath == "" {
		return nil, nil
	}
	file, err := r.WorkflowFile(ctx, request.Level)
	return file.Jobs.DisplayNames(request.RouteJob, domain.Map(request.Jobs, func(job JobRequest) string { return job.Name })), err
}

// displayName prefers the request's own name for a job. The file's is kept out of the request, whose fingerprint must not
// change when a file is read.
func (o Observations) displayName(job JobRequest) string {
	return cmp.Or(job.DisplayName, o.FileNames[domain.Normalize(job.Name)])
}
