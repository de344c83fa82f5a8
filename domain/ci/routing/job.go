package routing

import "time"

// maxRunTime is the longest that GitHub lets a workflow run.
const maxRunTime = 35 * 24 * time.Hour

// Stage is how far a job has got. The values are stored.
type Stage int

// The stages, in order.
const (
	Unreported Stage = iota
	Queued
	InProgress
	Completed
)

// JobReport is what GitHub has said of a job.
type JobReport struct {
	ID         int64
	Attempt    int
	Name       string
	Label      string // normalized
	Stage      Stage
	Gated      bool // it was held for approval, which is not the runner's wait
	HadRunner  bool
	Public     bool
	Conclusion string
	Created    time.Time
	Started    time.Time
	Completed  time.Time
}

// merge combines two reports of a job, to the same result in either order.
func (r JobReport) merge(other JobReport) JobReport {
	if other.Stage > r.Stage {
		r, other = other, r
	}
	r.Gated = r.Gated || other.Gated
	if r.Label == "" {
		r.Label = other.Label
	}
	return r
}

func (r JobReport) passed() bool { return r.Conclusion == "success" }

func (r JobReport) failed() bool { return r.Conclusion == "failure" || r.Conclusion == "timed_out" }

// Ran reports whether the job has finished, and used a runner. One that was skipped, cancelled,
// or failed at an approval gate may have times all the same.
func (r JobReport) Ran() bool {
	if r.Stage != Completed || r.Started.IsZero() || r.Completed.Before(r.Started) {
		return false
	}
	return r.passed() || r.HadRunner && (r.failed() || r.Conclusion != "skipped" && r.Completed.After(r.Started))
}

func (r JobReport) started() bool {
	return r.Ran() || r.Stage == InProgress && !r.Started.IsZero()
}

func (r JobReport) runTime() time.Duration {
	return min(r.Completed.Sub(r.Started), maxRunTime)
}

// Job is the unit of CI accounting: either a job that GitHub reported, or a placeholder for a placement that no job has been
// matched to yet. Every field but Report is derived again whenever its run changes.
type Job struct {
	Run       RunKey
	ID        string
	Report    JobReport
	Workflow  Workflow
	Key       string // identifies the job from one run to the next
	Provider  string
	Runner    string    // a runner key
	At        time.Time // when it started, which is the period it counts in
	Duplicate bool      // it is a re-run's copy of a job that had already passed

	DecisionID string
	Default    string    // a runner key; empty unless it was placed
	RoutedAt   time.Time // zero unless it was moved
	Moved      int64     // how many jobs it counts as against max_per_hour
	Concurrent int64     // how many jobs it counts as against max_concurrent
	// WaitingSince is when a moved job was queued, while no runner has taken it.
	WaitingSince time.Time

	// Provisional marks a saving that assumes the same run time on the default, because none has been measured there.
	Provisional bool
	Totals
}

// Wait returns how long the job waited for its runner, if that is known.
func (j Job) Wait() (wait time.Duration, known bool) {
	r := j.Report
	if j.Duplicate || r.Gated || !r.started() || r.Created.IsZero() || r.Started.Before(r.Created) {
		return 0, false
	}
	return min(r.Started.Sub(r.Created), maxRunTime), true
}

// isSample reports whether the job's result belongs in its history.
func (j Job) isSample() bool {
	return !j.Duplicate && j.Report.Ran() && (j.Report.passed() || j.Report.failed())
}
