package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"autopilot/domain/ci/citest"
)

// RunTraits is what a run has besides its jobs. The zero value is a push that ends as soon as it is cancelled.
type RunTraits struct {
	Event      string
	BaseCommit string            // makes it a pull request's
	Calls      map[string]string // the commit of each reusable workflow, by the text that calls it

	Always   []string      // the names of the jobs that only a forced cancel ends
	Wedged   bool          // a cancel is accepted, and does nothing
	StopTime time.Duration // how long a job that is running takes to stop
}

// SetRunTraits replaces a run's traits.
func (s *Server) SetRunTraits(runID int64, traits RunTraits) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.runTraits[runID] = traits
}

// Jobs returns the jobs of all of a run's attempts, as cancels and re-runs have left them.
func (s *Server) Jobs(repository string, runID int64) []citest.Job {
	s.mu.Lock()
	defer s.mu.Unlock()

	runs := s.repositoryNamed(repository).runs
	i, found := runs.index(runID)
	if !found {
		return nil
	}
	return slices.Clone(runs.jobs(i))
}

func (s *Server) describePullRequests(r *request, run run) []object {
	base := s.runTraits[run.ID].BaseCommit
	if base == "" {
		return []object{}
	}
	url := r.api + "/repos/" + s.fullName(r.repository)
	end := func(ref, sha string) object {
		return object{"ref": ref, "sha": sha, "repo": object{"id": r.repository.ID, "name": r.repository.Name, "url": url}}
	}
	return []object{{"id": run.ID, "number": 1, "url": url + "/pulls/1", "head": end(branchOf(run.Run), commitOf(run.Run)), "base": end("main", base)}}
}

func (s *Server) describeCalls(run run) []object {
	calls := []object{}
	for path, sha := range s.runTraits[run.ID].Calls {
		calls = append(calls, object{"path": path, "sha": sha})
	}
	return calls
}

func (s *Server) cancelRun(r *request) answer {
	return s.cancel(r, false)
}

func (s *Server) forceCancelRun(r *request) answer {
	return s.cancel(r, true)
}

func (s *Server) cancel(r *request, force bool) answer {
	run, found := r.findRun()
	if !found {
		return notFound()
	}
	if status, _ := run.outcome(); status == "completed" {
		return failure(http.StatusConflict, "Cannot cancel a workflow run that is completed.")
	}

	traits := s.runTraits[run.ID]
	for _, job := range run.latest {
		status := jobStatus(job, r.now)
		if status == "completed" || traits.Wedged || !force && slices.Contains(traits.Always, job.Name) {
			continue
		}
		job.Conclusion = "cancelled"
		job.Completed = r.now
		job.NoRunner = status == "queued"
		if !job.NoRunner && !force {
			job.Completed = r.now.Add(traits.StopTime)
		}
		if job.Created.After(r.now) {
			job.Created = r.now
		}
		r.repository.runs.(*storedRuns).add(job)
	}
	return answer{http.StatusAccepted, object{}}
}

// rerunRun begins a new attempt with the run's first job, queued. The test plays the rest.
func (s *Server) rerunRun(r *request) answer {
	run, found := r.findRun()
	if !found {
		return notFound()
	}
	if status, _ := run.outcome(); status != "completed" {
		return failure(http.StatusForbidden, "This workflow is already running")
	}

	first := run.jobs[0]
	job := citest.Job{Run: run.Run, JobID: s.nextID(), Name: first.Name, Labels: first.Labels, Created: r.now}
	job.Attempt = cmp.Or(run.Attempt, 1) + 1
	r.repository.runs.(*storedRuns).add(job)
	return answer{http.StatusCreated, object{}}
}
