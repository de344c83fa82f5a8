package rescue

import (
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
)

const (
	conclusionCancelled = "cancelled"
	maxStartedNames     = 5
)

// hasStarted reports whether a job can have had effects. GitHub gives a start time to every job, so that shows nothing.
// A check run that an app adds is listed as a job too, with neither a runner nor a label.
func hasStarted(job routing.JobEvent) bool {
	switch job.Conclusion {
	case "skipped":
		return false
	case "success", "failure", "timed_out":
		return job.RunnerName != "" || len(job.Labels) > 0
	default:
		return job.RunnerName != "" || job.Stage == routing.InProgress
	}
}

// startedJobs names the first few jobs that have started in any attempt, apart from the routing jobs.
func startedJobs(jobs []routing.JobEvent, decisions []routing.Decision) (names []string) {
	started := slices.DeleteFunc(slices.Clone(jobs), func(job routing.JobEvent) bool { return !hasStarted(job) })
	for _, d := range decisions {
		if i := routingJobOf(d, started); i >= 0 {
			asker := started[i]
			// Re-running failed jobs lists the routing job again, as a copy with the same start.
			started = slices.DeleteFunc(started, func(job routing.JobEvent) bool {
				return job.ID == asker.ID || job.Attempt > asker.Attempt && job.Name == asker.Name && job.Started.Equal(asker.Started)
			})
		}
	}

	for _, job := range started {
		if name := domain.Truncate(job.Name, storage.MaxNameBytes); len(names) < maxStartedNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// routingJobOf returns the index of the job that asked for a decision, or -1 if none is sure to have. It is the one on the
// request's runner that is named after the request's key, or else the only one on that runner.
func routingJobOf(d routing.Decision, jobs []routing.JobEvent) int {
	var onRunner []int
	for i, job := range jobs {
		if max(job.Attempt, 1) != d.RunAttempt || d.RunnerName != "" && job.RunnerName != d.RunnerName {
			continue
		}
		if jobname.Parse(job.Name).EndsIn(d.RouteJob) {
			return i
		}
		onRunner = append(onRunner, i)
	}
	if d.RunnerName != "" && len(onRunner) == 1 {
		return onRunner[0]
	}
	return -1
}

// isStillWaiting reports whether any of the jobs that were found waiting has yet to get a runner.
func (r Rescue) isStillWaiting(jobs []routing.JobEvent) bool {
	return slices.ContainsFunc(jobs, func(job routing.JobEvent) bool {
		return job.Stage == routing.Queued && !hasStarted(job) && slices.Contains(r.Waiting, job.ID)
	})
}

// cancelledJobs returns those of the rescue's attempt.
func (r Rescue) cancelledJobs(jobs []routing.JobEvent) []routing.JobEvent {
	return slices.DeleteFunc(slices.Clone(jobs), func(job routing.JobEvent) bool {
		return max(job.Attempt, 1) != r.Attempt || job.Conclusion != conclusionCancelled
	})
}
