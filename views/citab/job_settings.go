package citab

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/views/ui"
)

// NotRouted is the choice that assigns a job to no key. It is needed because the empty choice means that none was made.
const NotRouted = "(not routed)"

const jobSettingsPerPage = 20

// JobSettingsView is what the Settings view shows of single jobs, at its level or below it.
type JobSettingsView struct {
	Workflows []settings.JobSettings
	Ambiguous []routing.AmbiguousJob
	Decisions []routing.Decision // the latest, if the level is a workflow

	// These are empty unless they were sent and rejected.
	PinForm    ui.Form
	AssignForm ui.Form
}

// jobSetting is one pin or assignment.
type jobSetting struct {
	workflow settings.Level
	job      string
	key      string // of an assignment; empty for a job that is not routed
}

func (v JobSettingsView) pins() []jobSetting {
	var pins []jobSetting
	for _, workflow := range v.Workflows {
		for _, key := range workflow.Pins {
			pins = append(pins, jobSetting{workflow: workflow.Level, job: key})
		}
	}
	return pins
}

func (v JobSettingsView) assignments() []jobSetting {
	var assignments []jobSetting
	for _, workflow := range v.Workflows {
		for _, job := range slices.Sorted(maps.Keys(workflow.Assignments)) {
			assignments = append(assignments, jobSetting{workflow: workflow.Level, job: job, key: workflow.Assignments[job]})
		}
	}
	return assignments
}

// AssignedKey returns a job's assignment as the form's choice: a key, NotRouted, or "" if it has none.
func AssignedKey(workflows []settings.JobSettings, workflow settings.Level, job string) string {
	for _, w := range workflows {
		if key, found := w.Assignments[jobname.Normalize(job)]; found && w.Level == workflow {
			return cmp.Or(key, NotRouted)
		}
	}
	return ""
}

// recentKeys returns the keys that the workflow has lately asked about, normalized as pins are.
func (v JobSettingsView) recentKeys() []string {
	var keys []string
	for _, decision := range v.Decisions {
		for _, job := range decision.Jobs {
			keys = append(keys, domain.Normalize(job.Name))
		}
	}
	return distinct(keys)
}

// jobListing pages one of the view's lists of jobs. The level picker is their search.
func (t Tab) jobListing(name string) ui.Listing {
	return ui.Listing{Name: name, Noun: name + " jobs", Here: t.Here, PageSize: jobSettingsPerPage}
}

// assignForm returns the form of the ambiguous job at an index: the rejected one if it was for that job, or else an empty one.
func (v JobSettingsView) assignForm(index int, job routing.AmbiguousJob) ui.Form {
	form := v.AssignForm
	if form.Get("job") != job.Job || form.Get("repository") != job.Repository || form.Get("workflow_path") != job.Workflow.Path {
		form = ui.Form{}
	}
	form.ID = "assign-" + strconv.Itoa(index)
	return form
}

func keyOptions(keys []string) []ui.Option {
	options := optionsOf("Choose a key", keys, func(key string) string { return key })
	return append(options, ui.Option{Value: NotRouted, Label: "None: it is not routed"})
}
