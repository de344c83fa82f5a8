package ci

import (
	"strings"
	"time"

	"autopilot/domain"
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
	ID         int64
	Attempt    int
	Name       string
	Label      string // folded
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

func (r JobReport) began() bool {
	return r.Ran() || r.Stage == InProgress && !r.Started.IsZero()
}

func (r JobReport) runTime() time.Duration {
	return min(r.Completed.Sub(r.Started), maxRunTime)
}

// Figures is what jobs add up to.
type Figures struct {
	Jobs     int64         `json:"jobs"`
	Routed   int64         `json:"routed"`
	Unpriced int64         `json:"unpriced"`
	RunMS    int64         `json:"-"`
	Cost     pricing.Money `json:"estimated_cost_usd"`
	Saved    pricing.Money `json:"saved_usd"`
	Overhead pricing.Money `json:"routing_cost_usd"` // of routing jobs: part of Cost, and already taken off Saved
}

// Plus adds other, or with a sign of -1 takes it away.
func (f Figures) Plus(other Figures, sign int64) Figures {
	money := pricing.Money(sign)
	return Figures{
		Jobs: f.Jobs + sign*other.Jobs, Routed: f.Routed + sign*other.Routed, Unpriced: f.Unpriced + sign*other.Unpriced, RunMS: f.RunMS + sign*other.RunMS,
		Cost: f.Cost + money*other.Cost, Saved: f.Saved + money*other.Saved, Overhead: f.Overhead + money*other.Overhead,
	}
}

// Job is a line of the books: a job that GitHub reported, or a placement that stands for jobs until one is.
// All but its Report is worked out again from its run whenever that changes.
type Job struct {
	Run      RunKey
	ID       string
	Report   JobReport
	Workflow Workflow
	Key      string // what it is called from one run to the next
	Provider string
	Runner   string    // a runner key
	At       time.Time // when it started, which is the period it counts in
	Repeat   bool      // a re-run's copy of a job that had passed

	DecisionID string
	Default    string    // a runner key; empty unless it was placed
	RoutedAt   time.Time // zero unless it was moved
	Moved      int64     // how many jobs it counts as against max_per_hour
	Holds      int64     // and against max_concurrent
	// WaitingSince is when a moved job was queued, while no runner has taken it.
	WaitingSince time.Time

	// Provisional marks a saving that assumes the same run time on the default, for want of a measured one.
	Provisional bool
	Figures
}

// Wait returns how long the job waited for its runner, if that is known.
func (j Job) Wait() (wait time.Duration, known bool) {
	r := j.Report
	if j.Repeat || r.Gated || !r.began() || r.Created.IsZero() || r.Started.Before(r.Created) {
		return 0, false
	}
	return min(r.Started.Sub(r.Created), maxRunTime), true
}

// isSample reports whether the job says something of how its runner does.
func (j Job) isSample() bool {
	return !j.Repeat && j.Report.Ran() && (j.Report.passed() || j.Report.failed())
}

// spellings returns the names by which a workflow may know a reported job, from the most to the least exact:
// "Deploy / Test (22)" is that, "deploy / test" and "test".
func spellings(name string) [3]string {
	name = domain.Normalize(name)
	var bare strings.Builder
	depth := 0
	for i, char := range name {
		switch {
		case char == '(' && i > 0 && (depth > 0 || name[i-1] == ' '):
			depth++
		case char == ')' && depth > 0:
			depth--
		case depth == 0:
			bare.WriteRune(char)
		}
	}
	whole := strings.Join(strings.Fields(bare.String()), " ")
	parts := strings.Split(whole, " / ")
	return [3]string{name, whole, parts[len(parts)-1]}
}
