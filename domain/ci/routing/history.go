package routing

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain"
)

const (
	minSamples    = 3
	keptSuccesses = 20
	keptOthers    = 8 // of each other outcome
	// maxFitKeys is the most keys that a history lists. A job that fits more is taken to fit any.
	maxFitKeys = 50
)

// History is the latest results of one job on one runner, which spares routing from scanning the jobs.
// Jobs that never had a runner are under the runner "", and those on any unknown runner under runners.UnknownProvider.
type History struct {
	JobOnRunner
	Provider string
	Results  []Result // newest first
	Fit      Fit
}

// Outcome is how a job ended. The values are stored.
type Outcome int

// The outcomes.
const (
	NoOutcome Outcome = iota // it has not ended, or it ended without having had a runner
	Passed
	Failed
	Cancelled
	Skipped
)

// Result is one run of a job.
type Result struct {
	JobID   int64
	RunID   string
	Attempt int
	Outcome Outcome
	AtMS    int64 // when it ended, or else when it was created
	RunMS   int64
}

// Fit is the keys that a job could have belonged to in its latest routed run. It is stored as this JSON.
type Fit struct {
	AtMS int64    `json:"at,omitempty"`   // 0 if it has had no routed run
	Keys []string `json:"keys,omitempty"` // nil for any key
	// Moved means that those keys had been moved to the job's runner. That is good evidence, where sharing a default is not.
	Moved bool `json:"moved,omitempty"`
}

// compare puts first the fit that says the most about today's workflow.
func (f Fit) compare(other Fit) int {
	return cmp.Or(domain.TrueFirst(f.Moved, other.Moved), cmp.Compare(other.AtMS, f.AtMS), slices.Compare(f.Keys, other.Keys))
}

func (f Fit) includes(key string) bool {
	return f.AtMS != 0 && (f.Keys == nil || slices.Contains(f.Keys, key))
}

// attemptKey identifies one attempt of a run. Each counts as a run of its own.
type attemptKey struct {
	runID   string
	attempt int
}

func (r Result) attemptKey() attemptKey {
	return attemptKey{runID: r.RunID, attempt: r.Attempt}
}

func (r Result) at() time.Time {
	return time.UnixMilli(r.AtMS).UTC()
}

func (r Result) runTime() time.Duration {
	return time.Duration(r.RunMS) * time.Millisecond
}

func newestFirst(a, b Result) int {
	return cmp.Or(cmp.Compare(b.AtMS, a.AtMS), cmp.Compare(b.JobID, a.JobID))
}

func (h *History) remove(jobID int64) {
	h.Results = slices.DeleteFunc(h.Results, func(r Result) bool { return r.JobID == jobID })
}

// add keeps the newest results of each outcome. Many legs can share a name that GitHub has cut, so a run keeps only one
// failure and one cancellation, or it would push out the runs before it.
func (h *History) add(result Result) {
	h.remove(result.JobID)
	h.Results = append(h.Results, result)
	slices.SortFunc(h.Results, newestFirst)

	type outcomeInRun struct {
		Outcome
		attemptKey
	}
	seen := map[outcomeInRun]bool{}
	counts := map[Outcome]int{}
	h.Results = slices.DeleteFunc(h.Results, func(r Result) bool {
		limit := keptSuccesses
		if r.Outcome != Passed && r.Outcome != NoOutcome {
			limit = keptOthers
			key := outcomeInRun{Outcome: r.Outcome, attemptKey: r.attemptKey()}
			if seen[key] {
				return true
			}
			seen[key] = true
		}
		counts[r.Outcome]++
		return counts[r.Outcome] > limit
	})
}

// FailedAt returns when a job that was moved to the runner last failed or was cancelled there, unless it has passed since.
func (h History) FailedAt() time.Time {
	var passedIn attemptKey
	for _, r := range h.Results {
		switch {
		case r.Outcome == Passed && passedIn == attemptKey{}:
			passedIn = r.attemptKey()
		case passedIn != attemptKey{} && passedIn != r.attemptKey():
			return time.Time{}
		case h.Fit.Moved && (r.Outcome == Failed || r.Outcome == Cancelled):
			return r.at()
		}
	}
	return time.Time{}
}

// AmbiguousAt returns the time of the job's latest routed run, if it fitted several keys in that run.
func (h History) AmbiguousAt() time.Time {
	if h.Fit.AtMS == 0 || len(h.Fit.Keys) == 1 {
		return time.Time{}
	}
	return time.UnixMilli(h.Fit.AtMS).UTC()
}

// medianRun returns the median of run times in milliseconds. It is at least a second, the resolution of GitHub's times,
// because zero would mean that the job has not been measured.
func medianRun(millis []int64) time.Duration {
	return max(domain.MedianDuration(millis), time.Second)
}
