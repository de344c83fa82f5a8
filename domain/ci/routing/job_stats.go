package routing

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// assumedRunTime stands in for a job's run time until it has been measured.
const assumedRunTime = 5 * time.Minute

// JobStats is what past runs show about the jobs that one key stands for. The zero value is a key that has never run.
type JobStats struct {
	own []*jobHistory
	// shared is the jobs that fit other keys as well. They can keep the key off a provider, but give it no run time.
	shared []*jobHistory
	legs   []leg // those of own that were in the key's last run
}

// leg is one job's median run times. A zero or missing one has too few successes behind it.
type leg struct {
	count      int64
	byRunner   map[string]time.Duration
	byProvider map[string]time.Duration
	anywhere   time.Duration
}

func newJobStats(own, shared []*jobHistory) JobStats {
	// A job that stayed where it was when the key was moved, such as a matrix's leg for another OS, only shares its name.
	if slices.ContainsFunc(own, func(job *jobHistory) bool { return job.fit.Moved }) {
		own = slices.DeleteFunc(slices.Clone(own), func(job *jobHistory) bool { return job.fit.AtMS != 0 && !job.fit.Moved })
	}

	s := JobStats{own: own, shared: shared}
	var all []int64
	for _, job := range own {
		all = append(all, job.successes(func(runnerResult) bool { return true })...)
	}
	typical := medianOfAtLeast(minSamples, all)

	last := lastRun(own)
	for _, job := range own {
		l := leg{count: job.countIn(last)}
		if l.count == 0 {
			continue
		}
		l.byRunner = job.mediansBy(func(r runnerResult) string { return r.runner })
		l.byProvider = job.mediansBy(func(r runnerResult) string { return r.provider })
		// Once the matrix as a whole has been measured, a leg's few results say more about it than its neighbors' do.
		if typical > 0 {
			l.anywhere = cmp.Or(job.medianAnywhere(1), typical)
		}
		s.legs = append(s.legs, l)
	}
	return s
}

// runEstimate is what a key's jobs would take on one runner.
type runEstimate struct {
	longest  time.Duration // the legs run side by side
	cost     pricing.Money // of them all
	listCost pricing.Money // the same, in a private repository
}

// estimate prices the key's jobs on a runner. measuredOn is the runner whose run times to use: normally the same one.
func (s JobStats) estimate(r, measuredOn runners.Runner, defaultRunner string, public bool) (e runEstimate) {
	legs := s.legs
	if len(legs) == 0 {
		legs = []leg{{count: 1}}
	}

	key := measuredOn.Key()
	for _, l := range legs {
		// The default comes before all runners together, or one slow provider would make the untried ones look slow too.
		run := cmp.Or(l.byRunner[key], l.byProvider[measuredOn.Provider], l.byRunner[defaultRunner], l.anywhere, assumedRunTime)
		e.longest = max(e.longest, run)
		e.cost += pricing.Money(l.count) * r.Cost(run, public)
		e.listCost += pricing.Money(l.count) * r.Cost(run, false)
	}
	return e
}

// jobCount returns how many jobs the key stood for in its last run, which is more than one for a matrix.
func (s JobStats) jobCount() (count int64) {
	for _, l := range s.legs {
		count += l.count
	}
	return max(count, 1)
}
