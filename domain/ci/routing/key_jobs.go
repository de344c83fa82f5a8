package routing

import (
	"slices"

	"autopilot/domain/ci/jobname"
)

// keyResolver works out which of a workflow's past jobs each key of a request stands for.
type keyResolver struct {
	keys        []jobname.Key
	assignments jobname.Assignments
	routeJob    string
	// caller is the job that called the reusable workflow which is asking, if that is known.
	caller string
}

// keyedJob is a past job, and the keys that it may belong to. The key "" is the request's own default.
type keyedJob struct {
	*jobHistory
	keys []string
}

// resolve returns the jobs that belong, or may belong, to any key.
func (r keyResolver) resolve(jobs []*jobHistory) []keyedJob {
	matcher := jobname.NewMatcher(r.keys, r.assignments)
	var named []keyedJob
	var unnamed, unrouted []*jobHistory
	for _, job := range jobs {
		match := matcher.Match(job.name)
		switch {
		case match.NotRouted, job.fit.AtMS == 0 && jobname.Parse(job.name).EndsIn(r.routeJob):
		case len(match.Keys) > 0:
			keyed := keyedJob{jobHistory: job}
			for _, i := range match.Keys {
				keyed.keys = append(keyed.keys, r.keys[i].Name)
			}
			named = append(named, keyed)
		case job.fit.AtMS != 0:
			unnamed = append(unnamed, job)
		default:
			unrouted = append(unrouted, job)
		}
	}
	if len(r.keys) == 0 && len(unnamed) == 0 {
		return onlyJob(unrouted)
	}

	// A reusable workflow that is called twice has the same keys each time, and each call asks only for its own jobs.
	isOtherCall := func(job keyedJob) bool { return !jobname.Parse(job.name).CalledBy(r.caller) }
	if own := slices.DeleteFunc(slices.Clone(named), isOtherCall); len(own) > 0 {
		named = own
	}
	return append(named, r.resolveByLabel(unnamed, claimsOf(named))...)
}

// onlyJob gives a request that names no job, before its first routed run, the workflow's one job. With several it gives none.
func onlyJob(jobs []*jobHistory) (keyed []keyedJob) {
	for _, job := range jobs {
		if jobname.Parse(job.name).Group() != jobname.Parse(jobs[0].name).Group() {
			return nil
		}
		keyed = append(keyed, keyedJob{jobHistory: job, keys: []string{""}})
	}
	return keyed
}

// claims holds, for each key that has a job of its own by name, the runs and runners in which it had one.
type claims map[string]map[runOnRunner]bool

// runOnRunner has no runner if the job never had one.
type runOnRunner struct {
	runID, runner string
}

func claimsOf(named []keyedJob) claims {
	c := claims{}
	for _, job := range named {
		if len(job.keys) > 1 {
			continue
		}
		key := job.keys[0]
		if c[key] == nil {
			c[key] = map[runOnRunner]bool{}
		}

		isCalled := jobname.Parse(job.name).Caller() != ""
		for _, result := range job.results {
			// A skipped job in a reusable workflow may be an unrouted one that only shares the key's name.
			if result.runner != "" || !isCalled {
				c[key][runOnRunner{runID: result.RunID, runner: result.runner}] = true
			}
		}
	}
	return c
}

// ruleOut reports whether a key had a job of its own in one of the runs in which another job fitted it.
func (c claims) ruleOut(key string, job *jobHistory) bool {
	runs := c[key]
	return runs != nil && slices.ContainsFunc(job.results, func(r runnerResult) bool {
		return r.runner == job.fitRunner && (runs[runOnRunner{runID: r.RunID, runner: r.runner}] || runs[runOnRunner{runID: r.RunID}])
	})
}

// resolveByLabel gives each job that no key names the keys that were sent to its runner, less those that are ruled out.
func (r keyResolver) resolveByLabel(unnamed []*jobHistory, claimed claims) (keyed []keyedJob) {
	for _, job := range unnamed {
		var keys []string
		for _, key := range r.keys {
			if job.fit.includes(key.Name) {
				keys = append(keys, key.Name)
			}
		}
		fitsAnyKey := len(keys) > 0
		keys = slices.DeleteFunc(keys, func(key string) bool { return claimed.ruleOut(key, job) })

		// With every key that it fitted ruled out, it can only be using the runner that was given for the request's default.
		if len(keys) == 0 && (job.fit.includes("") || fitsAnyKey && job.fit.Moved) {
			keys = []string{""}
		}
		if len(keys) > 0 {
			keyed = append(keyed, keyedJob{jobHistory: job, keys: keys})
		}
	}
	return withoutCoincidences(keyed, claimed)
}

// withoutCoincidences drops the jobs that have only ever shared a key's default, as any job that is not routed does. Such a
// job is kept only where no other job could be the key's.
func withoutCoincidences(jobs []keyedJob, claimed claims) []keyedJob {
	groups := map[string]map[string]bool{}
	for _, job := range jobs {
		for _, key := range job.keys {
			if groups[key] == nil {
				groups[key] = map[string]bool{}
			}
			groups[key][jobname.Parse(job.name).Group()] = true
		}
	}
	return slices.DeleteFunc(jobs, func(job keyedJob) bool {
		return !job.fit.Moved && len(job.keys) == 1 && (claimed[job.keys[0]] != nil || len(groups[job.keys[0]]) > 1)
	})
}

// stats returns the stats of each key that has any, and those of the request's default under "".
func (r keyResolver) stats(histories []History) map[string]JobStats {
	own := map[string][]*jobHistory{}
	shared := map[string][]*jobHistory{}
	for _, job := range r.resolve(groupByJob(histories)) {
		for _, key := range job.keys {
			if len(job.keys) == 1 {
				own[key] = append(own[key], job.jobHistory)
			} else {
				shared[key] = append(shared[key], job.jobHistory)
			}
		}
	}

	stats := map[string]JobStats{"": newJobStats(own[""], shared[""])}
	for _, key := range r.keys {
		stats[key.Name] = newJobStats(own[key.Name], shared[key.Name])
	}
	return stats
}
