package routing

import (
	"cmp"
	"slices"
	"time"
)

const (
	minSamples     = 3
	keptSuccesses  = 20
	keptRuns       = 5
	failuresInARow = 3
)

// Workflow identifies a workflow. A JobEvent gives only its name, and the path comes from a decision or a RunEvent.
type Workflow struct {
	Path string `json:"path,omitempty"`
	Name string `json:"name,omitempty"`
}

// Key returns the path if it is known, and otherwise the name.
func (w Workflow) Key() string {
	return cmp.Or(w.Path, w.Name)
}

// mayEqual reports whether two workflows of a repository may be the same one, given what is known of each.
func (w Workflow) mayEqual(other Workflow) bool {
	if w.Path != "" && other.Path != "" {
		return w.Path == other.Path
	}
	return w.Name == "" || other.Name == "" || w.Name == other.Name
}

// History is a summary of one job's recent runs, which spares routing from scanning the jobs. It is stored as this JSON.
type History struct {
	Repository string              `json:"repository"`
	Workflow   Workflow            `json:"workflow"`
	Job        string              `json:"job"`
	Default    string              `json:"default,omitempty"` // the default runner of its latest routed run
	Runners    map[string]Outcomes `json:"runners,omitempty"`
	// LastRuns is newest first. Only the newest is used. The others are kept in case a later report shows that the job
	// had no part in it.
	LastRuns []LastRun `json:"last_runs,omitempty"`
}

// Outcomes is a job's latest runs on one runner, newest first.
type Outcomes struct {
	Provider string   `json:"provider"`
	Passed   []Sample `json:"passed,omitempty"`
	Failed   []Sample `json:"failed,omitempty"`
}

// Sample is one run of a job.
type Sample struct {
	ID      int64 `json:"i"`
	EndedMS int64 `json:"t"`
	RunMS   int64 `json:"d"`
}

// LastRun is the jobs that a name stood for in one run. A matrix has several, and they may be displayed under other names.
type LastRun struct {
	ID   string    `json:"id"`
	At   time.Time `json:"at"`
	Size int64     `json:"size"`
	Jobs []string  `json:"jobs"`
}

func (l LastRun) equal(other LastRun) bool {
	return l.ID == other.ID && l.At.Equal(other.At) && l.Size == other.Size && slices.Equal(l.Jobs, other.Jobs)
}

func latestRunFirst(a, b LastRun) int {
	return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID))
}

func newestFirst(a, b Sample) int {
	return cmp.Or(cmp.Compare(b.EndedMS, a.EndedMS), cmp.Compare(b.ID, a.ID))
}

// latest merges samples, whatever order they came in, and keeps the newest n.
func latest(n int, lists ...[]Sample) []Sample {
	all := slices.Concat(lists...)
	slices.SortFunc(all, newestFirst)
	all = slices.Compact(all)
	return all[:min(n, len(all))]
}

func (o Outcomes) merge(more Outcomes) Outcomes {
	return Outcomes{
		Provider: more.Provider,
		Passed:   latest(keptSuccesses, o.Passed, more.Passed),
		Failed:   latest(failuresInARow, o.Failed, more.Failed),
	}
}

// failedSinceLastPass returns the failures that no success has followed.
func (o Outcomes) failedSinceLastPass() []Sample {
	return slices.DeleteFunc(slices.Clone(o.Failed), func(s Sample) bool { return len(o.Passed) > 0 && newestFirst(s, o.Passed[0]) > 0 })
}

func (h *History) addSample(job Job) {
	outcome := Outcomes{Provider: job.Provider}
	sample := []Sample{{ID: job.Report.ID, EndedMS: job.Report.Completed.UnixMilli(), RunMS: job.RunMS}}
	if job.Report.passed() {
		outcome.Passed = sample
	} else {
		outcome.Failed = sample
	}
	if h.Runners == nil {
		h.Runners = map[string]Outcomes{}
	}
	h.Runners[job.Runner] = h.Runners[job.Runner].merge(outcome)
	h.Default = cmp.Or(job.Default, h.Default)
}

func (h *History) removeSample(job Job) {
	outcomes := h.Runners[job.Runner]
	isJob := func(s Sample) bool { return s.ID == job.Report.ID }
	outcomes.Passed = slices.DeleteFunc(outcomes.Passed, isJob)
	outcomes.Failed = slices.DeleteFunc(outcomes.Failed, isJob)
	if len(outcomes.Passed)+len(outcomes.Failed) == 0 {
		delete(h.Runners, job.Runner)
	} else {
		h.Runners[job.Runner] = outcomes
	}
}

func (h *History) addRun(run LastRun) {
	h.removeRun(run.ID)
	h.LastRuns = append(h.LastRuns, run)
	slices.SortFunc(h.LastRuns, latestRunFirst)
	h.LastRuns = h.LastRuns[:min(len(h.LastRuns), keptRuns)]
}

func (h *History) removeRun(id string) {
	h.LastRuns = slices.DeleteFunc(h.LastRuns, func(run LastRun) bool { return run.ID == id })
}

// IsEmpty reports whether there is nothing left to store.
func (h History) IsEmpty() bool {
	return len(h.Runners) == 0 && len(h.LastRuns) == 0
}
