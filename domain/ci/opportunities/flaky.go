package opportunities

import "autopilot/domain/ci/routing"

// jobOnCommit is a hash of a job's name and its commit.
type jobOnCommit uint64

func (e *execution) jobOnCommit() jobOnCommit {
	const oddMultiplier = 0x9e3779b97f4a7c15 // spreads the name over all 64 bits
	return jobOnCommit(e.commit ^ uint64(e.name)*oddMultiplier)
}

// lastPasses has, for each job that failed on a commit, its last pass there or else nil.
type lastPasses map[jobOnCommit]*execution

func lastPassesAfterFailures(w workflowJobs) lastPasses {
	passes := lastPasses{}
	w.each(routing.Failed, func(e *execution) { passes[e.jobOnCommit()] = nil })
	if len(passes) == 0 {
		return nil
	}

	w.each(routing.Passed, func(e *execution) {
		key := e.jobOnCommit()
		if last, hasFailed := passes[key]; hasFailed && (last == nil || e.endedAtMS > last.endedAtMS) {
			passes[key] = e
		}
	})
	return passes
}

// follows reports whether a job passed after a failure, on the same commit.
func (p lastPasses) follows(failure *execution) bool {
	pass := p[failure.jobOnCommit()]
	// Within one attempt, a pass under the same name is another leg, whose name GitHub has cut to the same text.
	return pass != nil && pass.endedAtMS > failure.endedAtMS && (pass.run != failure.run || pass.attempt != failure.attempt)
}

func (w workflowJobs) each(outcome routing.Outcome, visit func(*execution)) {
	for _, jobs := range w.jobs {
		for i := range jobs.executions {
			if e := &jobs.executions[i]; e.is(outcome) {
				visit(e)
			}
		}
	}
}
