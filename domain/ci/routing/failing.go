package routing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
)

const (
	failuresInARow = 3
	// failingCooldown is how long a job is kept off a provider on which it keeps failing.
	failingCooldown = 7 * 24 * time.Hour
)

// failingProviders is the providers that a key is kept off because its jobs keep failing there.
type failingProviders struct {
	until map[string]time.Time
	// everywhere keeps the key on its default: it is not known that the job passes there, or which key it belongs to.
	everywhere bool
}

func (f failingProviders) skips(provider string) bool {
	return f.everywhere || !f.until[provider].IsZero()
}

// failing judges each job alone, and then a key's jobs together, because under fail-fast the leg that fails first cancels
// the others, and may be another one each time.
func (s JobStats) failing(defaultRunner string, now time.Time) failingProviders {
	f := failingProviders{until: map[string]time.Time{}}
	judge := func(jobs []*jobHistory, isShared bool) {
		if !slices.ContainsFunc(jobs, (*jobHistory).hasFailures) {
			return
		}
		wasMoved := slices.ContainsFunc(jobs, func(job *jobHistory) bool { return job.fit.Moved })
		onDefault, moved := finishedRuns(jobs, defaultRunner)
		for provider, failedAt := range blame(moved, onDefault) {
			if until := failedAt.Add(failingCooldown); until.After(now) {
				f.until[provider] = domain.Later(f.until[provider], until)
				f.everywhere = f.everywhere || wasMoved && (isShared || len(onDefault) == 0)
			}
		}
	}

	for _, jobs := range aloneAndTogether(s.own) {
		judge(jobs, false)
	}
	for _, jobs := range aloneAndTogether(s.shared) {
		judge(jobs, true)
	}
	return f
}

func aloneAndTogether(jobs []*jobHistory) [][]*jobHistory {
	groups := slices.Collect(slices.Chunk(jobs, 1))
	if len(jobs) > 1 {
		groups = append(groups, jobs)
	}
	return groups
}

// finishedRun is how some jobs fared together, in one attempt of a run on one provider.
type finishedRun struct {
	attemptKey
	provider string // empty for the default
	at       time.Time
	failed   bool
	overran  bool // it was cancelled after its usual time, but too soon after to be sure that it timed out
	passed   bool
	pending  bool
}

// finishedRuns returns the runs in which any of the jobs failed or overran, or all of them passed, newest first.
func finishedRuns(jobs []*jobHistory, defaultRunner string) (onDefault, moved []finishedRun) {
	type runOnProvider struct {
		attemptKey
		provider string
	}
	runs := map[runOnProvider]finishedRun{}
	for _, job := range jobs {
		usual := cmp.Or(job.medianOn(defaultRunner, 1), job.medianAnywhere(1))
		for _, r := range job.results {
			if r.runner == "" {
				continue
			}
			key := runOnProvider{attemptKey: r.attemptKey(), provider: r.provider}
			if r.runner == defaultRunner {
				key.provider = ""
			}

			// A moved job that has never passed may be timing out, and only a run on its default can tell.
			timedOut := r.Outcome == Cancelled && (usual > 0 || key.provider != "") && IsTimeout(r.runTime(), usual)
			run := runs[key]
			run.attemptKey = key.attemptKey
			run.provider = key.provider
			run.at = domain.Later(run.at, r.at())
			run.failed = run.failed || r.Outcome == Failed || timedOut
			run.overran = run.overran || r.Outcome == Cancelled && key.provider != "" && r.runTime() > usual
			run.passed = run.passed || r.Outcome == Passed
			run.pending = run.pending || r.Outcome == NoOutcome
			runs[key] = run
		}
	}

	for _, run := range slices.SortedFunc(maps.Values(runs), latestRunFirst) {
		switch {
		case !run.failed && !run.overran && (run.pending || !run.passed):
		case run.provider == "":
			onDefault = append(onDefault, run)
		default:
			moved = append(moved, run)
		}
	}
	return onDefault, moved
}

func latestRunFirst(a, b finishedRun) int {
	return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.runID, a.runID), cmp.Compare(b.attempt, a.attempt), domain.TrueFirst(a.failed, b.failed))
}

// blame returns the providers that a streak of failures is held against, and when the job last failed on each. A streak
// may be on one provider or run across several, so that a job which passes only on its default does not start afresh on each.
func blame(moved, onDefault []finishedRun) map[string]time.Time {
	sequences := map[string][]finishedRun{"": moved}
	for _, run := range moved {
		sequences[run.provider] = append(sequences[run.provider], run)
	}

	failedAt := map[string]time.Time{}
	for _, runs := range sequences {
		streak := runs
		if i := slices.IndexFunc(runs, func(run finishedRun) bool { return !run.failed && !run.overran }); i >= 0 {
			streak = runs[:i]
		}
		if isLongEnough(streak) && !failsOnDefaultToo(streak, onDefault) {
			for _, run := range streak {
				failedAt[run.provider] = domain.Later(failedAt[run.provider], run.at)
			}
		}
	}
	return failedAt
}

// isLongEnough allows one more run where some only overran. A time limit can be barely above a job's usual time.
func isLongEnough(streak []finishedRun) bool {
	failures := 0
	for _, run := range streak {
		if run.failed {
			failures++
		}
	}
	return failures >= failuresInARow || len(streak) > failuresInARow
}

// failsOnDefaultToo reports whether a streak is explained by the job being broken everywhere. That excuse wears off after a
// few more failures, or one chance failure on the default would leave a job that the move breaks moved for good.
func failsOnDefaultToo(streak, onDefault []finishedRun) bool {
	if len(onDefault) == 0 || !onDefault[0].failed {
		return false
	}
	passedSince := slices.ContainsFunc(onDefault, func(run finishedRun) bool { return !run.failed && run.at.After(streak[0].at) })
	wornOff := len(streak) > failuresInARow && streak[failuresInARow].at.After(onDefault[0].at)
	return !passedSince && !wornOff
}
