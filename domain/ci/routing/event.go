package routing

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

const (
	maxConclusionBytes = 32
	maxCommitBytes     = 64
	// maxDisplayNameBytes holds the names of several nested reusable workflows, each of which GitHub cuts at 100 characters.
	maxDisplayNameBytes = 1024
)

// Event is what GitHub says has happened to a workflow run or to one of its jobs. At most one of Job and Run is set.
// Text and times are given as they came, since Record cleans them in the same way for every source.
type Event struct {
	Repository   string
	RepositoryID int64  // 0 if the source does not say
	Host         string // of the GitHub that it came from; empty if the source does not say
	Private      *bool  // nil if the source does not say
	RunID        int64
	Job          *JobEvent
	Run          *RunEvent
	Delivery     *Delivery // nil unless the event came by webhook
}

// JobEvent is the state of a job at one point in its life.
type JobEvent struct {
	ID           int64
	Attempt      int
	Name         string
	WorkflowName string
	Commit       string
	Branch       string
	Labels       []string
	RunnerName   string // empty unless a runner has taken it
	RunnerGroup  string
	Stage        Stage
	Gated        bool // it is waiting for an approval
	Deploys      bool // its workflow's file gives it an environment, which may ask for one
	Historic     bool // set by RecordPolled; see JobReport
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
	Updated      time.Time
}

// Delivery is the webhook call that brought an event. The setup page shows the latest, as proof that the webhook works.
type Delivery struct {
	EventName string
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

// sighting returns what the event says about its repository, given that repository's clean name.
func (e Event) sighting(name string) repositories.Sighting {
	s := repositories.Sighting{Name: name, ID: e.RepositoryID, Host: e.host(), Private: e.Private}
	if e.Job != nil {
		s.At = domain.Later(e.Job.Created, domain.Later(e.Job.Started, e.Job.Completed))
	} else {
		s.At = e.Run.Updated
	}
	return s
}

func (e Event) host() string {
	return domain.Truncate(domain.Normalize(e.Host), storage.MaxNameBytes)
}

// jobReport returns the event's job in the form that is stored.
func (e Event) jobReport(catalog *runners.Catalog) namedReport {
	job := e.Job
	runner := runners.Reported{Labels: job.Labels, Group: job.RunnerGroup, EnterpriseServer: repositories.IsEnterpriseServer(e.host())}
	report := JobReport{
		ID:         job.ID,
		Attempt:    max(job.Attempt, 1),
		Name:       domain.Truncate(job.Name, maxDisplayNameBytes),
		Label:      catalog.Identify(runner),
		RunnerName: domain.Truncate(strings.TrimSpace(job.RunnerName), maxFieldBytes),
		Commit:     domain.Truncate(domain.Normalize(job.Commit), maxCommitBytes),
		Branch:     domain.Truncate(job.Branch, storage.MaxNameBytes),
		Stage:      job.Stage,
		Gated:      job.Gated,
		Deploys:    job.Deploys,
		SeenQueued: job.Stage == Queued,
		Historic:   job.Historic,
		HadRunner:  job.RunnerName != "",
		Public:     e.Private != nil && !*e.Private,
		Created:    storage.Timestamp(job.Created),
	}

	if known, _ := catalog.Find(report.Label); len(job.Labels) > 1 && known.Provider == runners.UnknownProvider {
		report.AllLabels = domain.Truncate(domain.Normalize(strings.Join(job.Labels, "\n")), maxFieldBytes)
	}

	// GitHub gives a queued job a start time too, which only repeats its creation time.
	if job.Stage >= InProgress {
		report.Started = storage.Timestamp(job.Started)
	}
	if job.Stage == Completed {
		report.Completed = storage.Timestamp(job.Completed)
		report.Conclusion = domain.Truncate(job.Conclusion, maxConclusionBytes)
	}
	return namedReport{JobReport: report, workflowName: domain.Truncate(job.WorkflowName, storage.MaxNameBytes)}
}

// withRunEvent returns the run with an event applied.
func (r Run) withRunEvent(event RunEvent) Run {
	r.WorkflowPath = cmp.Or(settings.ReportedWorkflowPath(event.WorkflowPath), r.WorkflowPath)
	if event.Completed {
		r.EndedAttempt = max(r.EndedAttempt, event.Attempt, 1)
	}
	return r
}
