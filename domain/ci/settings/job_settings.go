package settings

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/jobname"
)

const (
	// MaxJobSettings is the most pins, and the most assignments, that one workflow can have.
	MaxJobSettings  = 500
	maxJobNameBytes = 1024
)

// JobSettings is what admins have said about single jobs of one workflow.
type JobSettings struct {
	Level
	Pins        []string // the keys that always keep their default, normalized and in order
	Assignments jobname.Assignments
}

// IsPinned reports whether the job with a key must keep its default.
func (s JobSettings) IsPinned(key string) bool {
	return slices.Contains(s.Pins, domain.Normalize(key))
}

// JobSettingsReader reads the settings of single jobs.
type JobSettingsReader interface {
	JobSettings(ctx context.Context, workflow Level) (JobSettings, error)
}

// JobSettings returns the settings of each workflow that has any, at a level or below it, in order of name.
func (s *Service) JobSettings(ctx context.Context, caller account.Caller, input Level) ([]JobSettings, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) ([]JobSettings, error) {
		level, err := ParseLevel(input)
		if err != nil {
			return nil, err
		}
		if level, err = level.Current(ctx, r); err != nil {
			return nil, err
		}
		return r.JobSettingsUnder(ctx, level)
	})
}

// SetPinned pins the job with a key to its default, or lets it be routed again.
func (s *Service) SetPinned(ctx context.Context, caller account.Caller, workflow Level, key string, pinned bool) error {
	key, problems := ParsePin(key)
	return s.editJobSettings(ctx, caller, workflow, problems, func(settings *JobSettings) {
		settings.Pins = slices.DeleteFunc(settings.Pins, func(other string) bool { return other == key })
		if pinned {
			settings.Pins = append(settings.Pins, key)
		}
	})
}

// Assign says which key a job belongs to, from the workflow's next run. An empty key says that the job is not routed.
// The job is given by its name in reports, which covers every leg of its matrix, or by one leg's whole display name.
func (s *Service) Assign(ctx context.Context, caller account.Caller, workflow Level, job, key string) error {
	job, key, problems := ParseAssignment(job, key)
	return s.editJobSettings(ctx, caller, workflow, problems, func(settings *JobSettings) {
		settings.Assignments[job] = key
	})
}

// Unassign removes a job's assignment.
func (s *Service) Unassign(ctx context.Context, caller account.Caller, workflow Level, job string) error {
	return s.editJobSettings(ctx, caller, workflow, checkJobName(job), func(settings *JobSettings) {
		delete(settings.Assignments, jobname.Normalize(job))
	})
}

// ParsePin returns a pinned job's key as it is stored, and what is wrong with it.
func ParsePin(text string) (key string, problems domain.FieldErrors) {
	key = domain.Normalize(text)
	if !domain.IsName(key, storage.MaxNameBytes) {
		problems.Add("job", "must be the job's key in the workflow file, of at most %d bytes", storage.MaxNameBytes)
	}
	return key, problems
}

// ParseAssignment returns a job's name and key as they are stored, and what is wrong with them.
func ParseAssignment(jobText, keyText string) (job, key string, problems domain.FieldErrors) {
	key = strings.TrimSpace(keyText)
	problems = checkJobName(jobText)
	if key != "" && !domain.IsName(key, storage.MaxNameBytes) {
		problems.Add("key", "must be the job's key in the workflow file, of at most %d bytes", storage.MaxNameBytes)
	}
	return jobname.Normalize(jobText), key, problems
}

func checkJobName(job string) (problems domain.FieldErrors) {
	if !domain.IsName(jobname.Normalize(job), maxJobNameBytes) {
		problems.Add("job", "must be the job's name as GitHub shows it, of at most %d bytes", maxJobNameBytes)
	}
	return problems
}

func (s *Service) editJobSettings(
	ctx context.Context,
	caller account.Caller,
	input Level,
	problems domain.FieldErrors,
	change func(*JobSettings),
) error {
	level := input.Clean(&problems)
	if level.WorkflowPath == "" && problems.For("workflow_path") == "" {
		problems.Add("workflow_path", "is needed, since a job belongs to one workflow")
	}

	return s.edit(ctx, caller, level, func(e *editor) error {
		if err := problems.Err(); err != nil {
			return err
		}
		settings, err := e.tx.JobSettings(ctx, e.Level)
		if err != nil {
			return err
		}

		before := settings.auditView()
		change(&settings)
		if max(len(settings.Pins), len(settings.Assignments)) > MaxJobSettings {
			return domain.Invalid("job", "a workflow can have %d of these; remove one first", MaxJobSettings)
		}
		return e.saveJobSettings(ctx, before, settings)
	})
}

// saveJobSettings takes the settings before the change as their auditView.
func (e *editor) saveJobSettings(ctx context.Context, before map[string]string, after JobSettings) error {
	if err := e.tx.SaveJobSettings(ctx, after); err != nil {
		return err
	}
	return e.audit(ctx, e.String(), before, after.auditView())
}

// auditView has a field for each job, so that the log shows only the one that changed.
func (s JobSettings) auditView() map[string]string {
	view := map[string]string{}
	for _, key := range s.Pins {
		view["Job "+key] = "pinned to its default"
	}
	for job, key := range s.Assignments {
		view["Key of "+job] = cmp.Or(key, "not routed")
	}
	return view
}
