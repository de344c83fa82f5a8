package routing

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// JobOnRunner identifies the runs of one job, by its full display name, on one runner.
type JobOnRunner struct {
	Repository string
	Workflow   Workflow
	Name       string
	Runner     string
}

func (j Job) onRunner(runner string) JobOnRunner {
	return JobOnRunner{Repository: j.Run.Repository, Workflow: j.Workflow, Name: j.Report.Name, Runner: runner}
}

// Success is a run of a job that passed.
type Success struct {
	Ended time.Time
	RunMS int64
}

// IsTimeout reports whether a cancelled job ran a quarter longer than its successes usually do. GitHub reports a job that passes
// its time limit as cancelled.
func IsTimeout(run, usual time.Duration) bool {
	return 4*run >= 5*usual
}

func medianOf(successes []Success) time.Duration {
	if len(successes) == 0 {
		return 0
	}
	return medianRun(domain.Map(successes, func(s Success) int64 { return s.RunMS }))
}

// savingsCalculator works out savings from the stored jobs. It must not be kept across a change to them.
type savingsCalculator struct {
	reader SuccessReader
	last   map[JobOnRunner]successesUpTo
}

type successesUpTo struct {
	endedBy   time.Time
	successes []Success
}

func newSavingsCalculator(reader SuccessReader) savingsCalculator {
	return savingsCalculator{reader: reader, last: map[JobOnRunner]successesUpTo{}}
}

// setSaving sets a moved job's saving. Of several possible defaults, it takes the one that gives the least.
func (c savingsCalculator) setSaving(ctx context.Context, job *Job) error {
	var savings []pricing.Money
	for _, baseline := range job.Baselines {
		saving, err := c.savingAgainst(ctx, *job, baseline)
		if err != nil {
			return err
		}
		savings = append(savings, saving)
	}
	if len(savings) > 0 && job.Unpriced == 0 {
		job.Saved = slices.Min(savings)
	}
	return nil
}

func (c savingsCalculator) savingAgainst(ctx context.Context, job Job, baseline Baseline) (pricing.Money, error) {
	report := job.Report
	successes, err := c.successes(ctx, job.onRunner(baseline.Runner), report.Started)
	isMeasured := len(successes) >= minSamples
	if err == nil && report.cancelled() && len(successes) == 0 {
		// With none on its default, its own runner's successes are all that can show a timeout.
		successes, err = c.successes(ctx, job.onRunner(job.Runner), report.Started)
	}

	usual := medianOf(successes)
	atSameSpeed := baseline.Cost(report.runTime()) - job.Cost
	switch {
	case err != nil, baseline.Runner == job.Runner:
		return 0, err
	case report.failed(), report.cancelled() && usual > 0 && IsTimeout(report.runTime(), usual):
		return min(atSameSpeed, 0), nil
	case isMeasured && (report.passed() || report.runTime() > usual):
		return baseline.Cost(usual) - job.Cost, nil
	default:
		// Nothing better is known, or the job was cut short and would have been on its default too.
		return atSameSpeed, nil
	}
}

// successes reuses the last answer where it must be the same, as it is for moved jobs with no success between them.
func (c savingsCalculator) successes(ctx context.Context, job JobOnRunner, endedBy time.Time) ([]Success, error) {
	last, found := c.last[job]
	if found && !endedBy.After(last.endedBy) && (len(last.successes) == 0 || !last.successes[0].Ended.After(endedBy)) {
		return last.successes, nil
	}

	successes, err := c.reader.Successes(ctx, job, endedBy, keptSuccesses)
	c.last[job] = successesUpTo{endedBy: endedBy, successes: successes}
	return successes, err
}

// reviseSavings follows a change to the stored jobs. A success that is reported late belongs in the median of moved jobs that
// are already stored, so their savings are worked out again. That is what keeps totals from depending on the order of reports.
func reviseSavings(ctx context.Context, tx JobWriter, changes []JobChange) error {
	calculator := newSavingsCalculator(tx)
	revised := map[[2]string]JobChange{}
	for _, success := range changedSuccesses(changes) {
		moved, err := tx.MovedJobsAfter(ctx, success.onRunner(success.Runner), success.Report.Completed, keptSuccesses)
		if err != nil {
			return err
		}
		for _, before := range moved {
			isBaseline := slices.ContainsFunc(before.Baselines, func(b Baseline) bool { return b.Runner == success.Runner })
			if !isBaseline && before.Runner != success.Runner {
				continue
			}
			after := before
			if err := calculator.setSaving(ctx, &after); err != nil {
				return err
			}
			if after.Saved != before.Saved {
				revised[[2]string{after.Run.ID, after.ID}] = JobChange{Before: before, After: after}
			}
		}
	}
	return tx.ApplyJobChanges(ctx, slices.Collect(maps.Values(revised)))
}

// changedSuccesses returns the successes that have been added to a job's runs on a runner, or taken from them.
func changedSuccesses(changes []JobChange) (changed []Job) {
	isSuccess := func(j Job) bool { return j.isBilled() && j.Report.passed() }
	for _, c := range changes {
		if isSuccess(c.Before) && isSuccess(c.After) && c.Before.onRunner(c.Before.Runner) == c.After.onRunner(c.After.Runner) {
			continue
		}
		for _, job := range []Job{c.Before, c.After} {
			if isSuccess(job) {
				changed = append(changed, job)
			}
		}
	}
	return changed
}
