package githubtest

import (
	"slices"
	"sort"
	"time"

	"autopilot/domain/ci/citest"
)

// runList is a repository's runs, oldest first. A run is the jobs of all of its attempts.
type runList interface {
	count() int
	createdAt(i int) time.Time
	jobs(i int) []citest.Job
	index(runID int64) (i int, found bool)
}

// countUntil counts the runs that were created by an instant, to the second.
func countUntil(runs runList, t time.Time) int {
	return sort.Search(runs.count(), func(i int) bool { return runs.createdAt(i).Unix() > t.Unix() })
}

// History generates a repository's runs when they are asked for, so that a large one takes no memory.
type History struct {
	Runs       int
	FirstRunID int64                    // run i has the id FirstRunID+i
	CreatedAt  func(i int) time.Time    // must not fall as i rises
	Jobs       func(i int) []citest.Job // of every attempt, at least one, and the same each time
}

func (h *History) count() int                { return h.Runs }
func (h *History) createdAt(i int) time.Time { return h.CreatedAt(i) }
func (h *History) jobs(i int) []citest.Job   { return h.Jobs(i) }

func (h *History) index(runID int64) (int, bool) {
	i := int(runID - h.FirstRunID)
	return i, 0 <= i && i < h.Runs
}

// storedRuns has each run's jobs in the order of their creation.
type storedRuns [][]citest.Job

func (s *storedRuns) count() int                { return len(*s) }
func (s *storedRuns) createdAt(i int) time.Time { return (*s)[i][0].Created }
func (s *storedRuns) jobs(i int) []citest.Job   { return (*s)[i] }

func (s *storedRuns) index(runID int64) (int, bool) {
	i := slices.IndexFunc(*s, func(jobs []citest.Job) bool { return jobs[0].ID == runID })
	return i, i >= 0
}

func (s *storedRuns) add(job citest.Job) {
	var jobs []citest.Job
	if i, found := s.index(job.ID); found {
		jobs = slices.DeleteFunc((*s)[i], func(j citest.Job) bool { return j.JobID == job.JobID })
		*s = slices.Delete(*s, i, i+1)
	}
	jobs = append(jobs, job)
	slices.SortStableFunc(jobs, func(a, b citest.Job) int { return a.Created.Compare(b.Created) })
	*s = slices.Insert(*s, countUntil(s, jobs[0].Created), jobs)
}

// AddJobs adds jobs, and their runs and repositories if those are new. A job replaces the one with its id.
// A run is created with its first job, and a job without a conclusion never completes.
func (s *Server) AddJobs(jobs ...citest.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for _, job := range jobs {
		r := s.repositoryNamed(job.Repository)
		if job.RepositoryID != 0 {
			r.ID = job.RepositoryID
		}
		r.Public = r.Public || job.Public
		r.cached = nil
		r.runs.(*storedRuns).add(job)
	}
}
