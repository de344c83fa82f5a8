package routing

import (
	"cmp"
	"strings"
	"time"
)

// RunKey names a workflow run.
type RunKey struct {
	Repository string
	ID         string
}

// Run is what the jobs of a workflow run have in common. With it, one job can be accounted for without reading the others.
type Run struct {
	RunKey
	WorkflowPath string    // from a RunEvent
	LastAttempt  int       // the latest attempt that has reported a job
	EndedAttempt int       // the latest attempt that is known to be over
	ExpiredUpTo  time.Time // placements and unfinished jobs from then or before are no longer waited for
	// RescuedAttempt is the attempt that a rescue cancelled, or 0. From then on the run keeps its defaults.
	RescuedAttempt int
	// Evidence is nil until the run is first updated.
	Evidence  *Evidence
	Decisions []Decision // oldest first
}

// equal compares two versions of a run. Evidence is replaced, and never edited, when it changes.
func (r Run) equal(other Run) bool {
	return r.WorkflowPath == other.WorkflowPath && r.LastAttempt == other.LastAttempt && r.EndedAttempt == other.EndedAttempt &&
		r.ExpiredUpTo.Equal(other.ExpiredUpTo) && r.RescuedAttempt == other.RescuedAttempt && r.Evidence == other.Evidence &&
		len(r.Decisions) == len(other.Decisions)
}

// isOverFor reports whether a job's end should have been reported by now.
func (r Run) isOverFor(job Job) bool {
	return job.Report.Attempt <= r.EndedAttempt || !job.At.After(r.ExpiredUpTo)
}

func (r Run) workflowPath() string {
	path := r.WorkflowPath
	for _, d := range r.Decisions {
		path = cmp.Or(path, d.WorkflowPath)
	}
	return path
}

// Workflow identifies a workflow. A JobEvent gives only its name, and the path comes from a decision or a RunEvent.
type Workflow struct {
	Path string `json:"path,omitempty"`
	Name string `json:"name,omitempty"`
}

// Key returns the path if it is known, and otherwise the name.
func (w Workflow) Key() string {
	return cmp.Or(w.Path, w.Name)
}

// Identity drops the name if the path is known. Such a workflow is the same one whatever its name, which may differ in every run.
func (w Workflow) Identity() Workflow {
	if w.Path != "" {
		w.Name = ""
	}
	return w
}

// isFree reports whether the workflow is one of GitHub's own, for which its standard runners cost nothing.
func (w Workflow) isFree() bool {
	return strings.HasPrefix(w.Path, "dynamic/dependabot/") || strings.HasPrefix(w.Path, "dynamic/pages/")
}
