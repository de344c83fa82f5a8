package routing

import (
	"cmp"
	"strconv"
	"time"

	"autopilot/domain/pricing"
)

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
	ID      int64
	Attempt int
	Name    string
	Label   string // normalized
	// AllLabels is kept, one on each line, if there are several and none is known. An admin may yet define any of them.
	AllLabels  string
	RunnerName string
	Commit     string // empty if the source did not say
	Branch     string
	Stage      Stage
	Gated      bool // it was held for approval, which is not the runner's wait
	Deploys    bool // it has an environment, so it could have been
	SeenQueued bool // some report is from before it started
	HadRunner  bool
	Public     bool
	// Historic means that it was first heard of as finished long after it ended, which is no sign that its runner still exists.
	Historic   bool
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
	r.Deploys = r.Deploys || other.Deploys
	r.SeenQueued = r.SeenQueued || other.SeenQueued
	if r.Stage == other.Stage {
		r.Historic = r.Historic && other.Historic
	}
	r.Label = cmp.Or(r.Label, other.Label)
	r.Commit = cmp.Or(r.Commit, other.Commit)
	r.Branch = cmp.Or(r.Branch, other.Branch)
	return r
}

// mayHaveAwaitedApproval reports whether the time before the job's start may not be its runner's wait. GitHub tells of an
// approval only until the job starts, so one that deploys is in doubt unless it was seen before then.
func (r JobReport) mayHaveAwaitedApproval() bool {
	return r.Gated || r.Deploys && !r.SeenQueued
}

func (r JobReport) jobID() string { return strconv.FormatInt(r.ID, 10) }

func (r JobReport) passed() bool { return r.Conclusion == "success" }

func (r JobReport) failed() bool { return r.Conclusion == "failure" || r.Conclusion == "timed_out" }

func (r JobReport) cancelled() bool { return r.Conclusion == "cancelled" }

func (r JobReport) skipped() bool { return r.Conclusion == "skipped" }

// Outcome returns how the job ended, if it ran.
func (r JobReport) Outcome() Outcome {
	switch {
	case r.passed():
		return Passed
	case r.failed():
		return Failed
	case r.cancelled():
		return Cancelled
	default:
		return NoOutcome
	}
}

// Ran reports whether the job has finished, and used a runner. One that was skipped, cancelled,
// or failed at an approval gate may have times all the same.
func (r JobReport) Ran() bool {
	if r.Stage != Completed || r.Started.IsZero() || r.Completed.Before(r.Started) {
		return false
	}
	// A check run that an app adds to the workflow is reported as a job that passed, with neither a runner nor a label.
	return r.passed() && (r.HadRunner || r.Label != "") || r.HadRunner && (r.failed() || !r.skipped() && r.Completed.After(r.Started))
}

func (r JobReport) neverRan() bool {
	return r.Stage == Completed && !r.Ran()
}

func (r JobReport) started() bool {
	return r.Ran() || r.Stage == InProgress && !r.Started.IsZero()
}

func (r JobReport) runTime() time.Duration {
	return min(r.Completed.Sub(r.Started), maxRunTime)
}

// RanInAttempt returns the latest attempt in which the job can have run. A re-run reports the jobs that it does not repeat
// as its own, with times from before it was created.
func (r JobReport) RanInAttempt() int {
	if r.Attempt > 1 && r.Ran() && r.Started.Before(r.Created) && !r.Completed.After(r.Created) {
		return r.Attempt - 1
	}
	return r.Attempt
}

// Circumstance is something that AutoPilot did to a job's run, and that the job's figures allow for. The values are stored.
type Circumstance string

// The circumstances. Most jobs have none.
const (
	// KeptByRollout marks a job that would have been moved, had its run been in the rollout.
	KeptByRollout Circumstance = "kept_by_rollout"
	// CutShortByRescue marks a job that had a runner when a rescue cancelled it, which says nothing of the job or the runner.
	CutShortByRescue Circumstance = "cut_short_by_rescue"
	// RestartedByRescue marks a job of the attempt that a rescue began, which repeats no work.
	RestartedByRescue Circumstance = "restarted_by_rescue"
)

// Job is the unit of CI accounting: either a job that GitHub reported, or a placeholder for a placement that no job has
// followed yet. Every field but Report is derived.
type Job struct {
	Run       RunKey
	ID        string
	Report    JobReport
	Workflow  Workflow
	Group     string // its row in a report: its display name in lower case, without the values of a matrix
	Provider  string
	Runner    string    // a runner key
	At        time.Time // when it started, which is the period it counts in
	Duplicate bool      // it is a re-run's copy of a job that had already passed
	// Legacy marks a job that was stored under the rules of release 0.1. Once finished, it keeps its figures.
	Legacy bool

	DecisionID   string
	IsRouting    bool   // it is the job that asked for the decision
	Default      string // a runner key; empty unless it was placed
	Restricted   bool   // as its placement was
	Circumstance Circumstance
	// Baselines is what a moved job's saving is measured against. There are several if it fits keys with different defaults.
	Baselines []Baseline

	RoutedAt   time.Time     // zero unless it was moved
	Moved      int64         // how many jobs it counts as against max_per_hour
	Concurrent int64         // how many jobs it counts as against max_concurrent
	Reserved   pricing.Money // what it counts as against the spend caps, besides its cost
	// WaitingSince is when a moved job was queued, while no runner has taken it.
	WaitingSince time.Time

	Increment time.Duration // the step in which its time was billed
	Totals
}

// Spend returns what the job counts as against its provider's spend caps.
func (j Job) Spend() pricing.Money {
	if j.Moved == 0 {
		return 0
	}
	return j.Cost + j.Reserved
}

// RunnerLabel returns the label that the job asked for or, for a placeholder, the runner that it was given.
func (j Job) RunnerLabel() string {
	return cmp.Or(j.Report.Label, j.Runner)
}

// Wait returns how long the job waited for its runner, if that is known.
func (j Job) Wait() (wait time.Duration, known bool) {
	r := j.Report
	if j.Duplicate || r.mayHaveAwaitedApproval() || !r.started() || r.Created.IsZero() || r.Started.Before(r.Created) {
		return 0, false
	}
	return min(r.Started.Sub(r.Created), maxRunTime), true
}

// BilledTime returns the time that the job's Cost is for. It is zero for an estimate, and for a job that is free or has no price.
func (j Job) BilledTime() time.Duration {
	if j.Cost == 0 || j.Increment == 0 || !j.isBilled() {
		return 0
	}
	return pricing.Terms{Increment: j.Increment, Minimum: j.Increment}.Billed(time.Duration(j.RunMS) * time.Millisecond)
}

// isBilled reports whether the job has finished, and is the one report of its time on a runner that counts.
func (j Job) isBilled() bool {
	return j.Report.Ran() && !j.Duplicate
}

func (j Job) isFrozen() bool {
	return j.Legacy && j.Report.Stage == Completed
}
