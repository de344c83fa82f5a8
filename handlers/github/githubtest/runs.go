package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain/ci/citest"
)

// maxFilteredRuns is how far a filtered list of runs can be paged. Its total_count still tells the whole number.
const maxFilteredRuns = 1000

// run is a workflow run as it stood at some instant.
type run struct {
	citest.Run // of the latest attempt
	number     int
	created    time.Time
	jobs       []citest.Job // of every attempt
	latest     []citest.Job // of the latest attempt, with those still to be created
	now        time.Time
}

func (r *request) run(i int) run {
	runs := r.repository.runs
	all := runs.jobs(i)
	result := run{Run: all[0].Run, number: i + 1, created: runs.createdAt(i), now: r.now}
	for _, job := range all {
		if job.Created.Unix() > r.now.Unix() {
			continue
		}
		result.jobs = append(result.jobs, job)
		if job.Attempt > result.Attempt {
			result.Run = job.Run
		}
	}

	// A run is not over while a job of its attempt waits for the jobs that it needs.
	for _, job := range all {
		if job.Attempt == result.Attempt {
			result.latest = append(result.latest, job)
		}
	}
	return result
}

func jobStatus(job citest.Job, now time.Time) string {
	switch {
	case job.Conclusion != "" && !job.Completed.After(now):
		return "completed"
	case !job.NoRunner && !job.Started.IsZero() && !job.Started.After(now):
		return "in_progress"
	default:
		return "queued"
	}
}

// outcome has no conclusion until the run has completed.
func (r run) outcome() (status, conclusion string) {
	statuses := map[string]int{}
	conclusions := map[string]bool{}
	for _, job := range r.latest {
		statuses[jobStatus(job, r.now)]++
		conclusions[job.Conclusion] = true
	}

	switch {
	case statuses["queued"] == len(r.latest):
		return "queued", ""
	case statuses["completed"] < len(r.latest):
		return "in_progress", ""
	case conclusions["failure"] || conclusions["timed_out"]:
		return "completed", "failure"
	case conclusions["cancelled"]:
		return "completed", "cancelled"
	default:
		return "completed", "success"
	}
}

func (r run) updatedAt() time.Time {
	updated := r.created
	for _, job := range r.jobs {
		for _, t := range []time.Time{job.Created, job.Started, job.Completed} {
			if t.After(updated) && !t.After(r.now) {
				updated = t
			}
		}
	}
	return updated
}

func (s *Server) listRuns(r *request) answer {
	query := r.URL.Query()
	first, last, err := parseCreated(query.Get("created"), r.now)
	if err != nil {
		return failure(http.StatusUnprocessableEntity, "Validation Failed")
	}

	wanted := query.Get("status")
	branch := query.Get("branch")
	oldest := countUntil(r.repository.runs, first.Add(-time.Second))
	var matches []int
	for i := countUntil(r.repository.runs, last) - 1; i >= oldest; i-- {
		if branch != "" && branch != branchOf(r.run(i).Run) {
			continue
		}
		if wanted != "" {
			if status, conclusion := r.run(i).outcome(); wanted != status && wanted != conclusion {
				continue
			}
		}
		matches = append(matches, i)
	}

	total := len(matches)
	if query.Get("created") != "" || wanted != "" || branch != "" {
		matches = matches[:min(total, maxFilteredRuns)]
	}
	runs := pageOf(r, matches, func(i int) object { return s.describeRun(r, r.run(i)) })
	return ok(object{"total_count": total, "workflow_runs": runs})
}

// parseCreated returns the first and last seconds of a filter such as "A..B", "A..*", ">=A", "<B" or "A".
func parseCreated(filter string, now time.Time) (first, last time.Time, err error) {
	bound := strings.TrimLeft(filter, "<>=")
	operator := strings.TrimSuffix(filter, bound)
	from, to, isRange := strings.Cut(bound, "..")
	if !isRange {
		to = from
	}

	first, _, err = parseBound(from, now)
	if err != nil {
		return first, last, err
	}
	_, last, err = parseBound(to, now)

	switch operator {
	case ">=":
		last = now
	case ">":
		first, last = last.Add(time.Second), now
	case "<=":
		first = time.Unix(0, 0)
	case "<":
		first, last = time.Unix(0, 0), first.Add(-time.Second)
	}
	if last.After(now) {
		last = now
	}
	return first, last, err
}

// parseBound returns the first and last seconds of a time, of a whole day, or of all time for "*".
func parseBound(text string, now time.Time) (first, last time.Time, err error) {
	if text == "" || text == "*" {
		return time.Unix(0, 0), now, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, day.Add(24*time.Hour - time.Second), nil
	}
	instant, err := time.Parse(time.RFC3339, text)
	return instant, instant, err
}

func (r *request) findRun() (run, bool) {
	id, _ := strconv.ParseInt(r.PathValue("run_id"), 10, 64) // no run has the id 0
	i, found := r.repository.runs.index(id)
	if !found || i >= countUntil(r.repository.runs, r.now) {
		return run{}, false
	}
	return r.run(i), true
}

func (s *Server) getRun(r *request) answer {
	run, found := r.findRun()
	if !found {
		return notFound()
	}
	return ok(s.describeRun(r, run))
}

func (s *Server) listJobs(r *request) answer {
	run, found := r.findRun()
	if !found {
		return notFound()
	}

	jobs := run.jobs
	if number := r.PathValue("attempt_number"); number != "" || r.URL.Query().Get("filter") != "all" {
		attempt := cmp.Or(number, strconv.Itoa(run.Attempt))
		jobs = slices.DeleteFunc(jobs, func(job citest.Job) bool { return strconv.Itoa(job.Attempt) != attempt })
	}
	page := pageOf(r, jobs, func(job citest.Job) object { return s.describeJob(r, job) })
	return ok(object{"total_count": len(jobs), "jobs": page})
}

// commitOf gives a run that names no commit one of its own.
func commitOf(run citest.Run) string {
	return cmp.Or(run.Commit, fmt.Sprintf("%040x", run.ID))
}

func branchOf(run citest.Run) string {
	return cmp.Or(run.Branch, "main")
}

func (s *Server) runURL(r *request, id int64) string {
	return fmt.Sprintf("%s/repos/%s/actions/runs/%d", r.api, s.fullName(r.repository), id)
}

func (s *Server) describeRun(r *request, run run) object {
	status, conclusion := run.outcome()
	repository := s.cachedSummary(r.site, r.repository)
	url := s.runURL(r, run.ID)
	return withLinks(object{
		"id": run.ID, "node_id": nodeID("WFR", run.ID), "run_number": run.number, "run_attempt": run.Attempt,
		"name": run.Workflow, "display_title": run.Workflow, "path": run.Path, "workflow_id": workflowID(run.Path),
		"event": cmp.Or(s.runTraits[run.ID].Event, "push"), "status": status, "conclusion": orNull(conclusion),
		"head_sha": commitOf(run.Run), "head_branch": branchOf(run.Run), "head_commit": nil,
		"created_at": timestamp(run.created), "run_started_at": timestamp(run.latest[0].Created), "updated_at": timestamp(run.updatedAt()),
		"repository": repository, "head_repository": repository, "pull_requests": s.describePullRequests(r, run),
		"referenced_workflows": s.describeCalls(run), "url": url,
	}, url, "html jobs logs check_suite cancel rerun artifacts workflow")
}

// describeJob agrees with the job's deliveries, which citest.Job.Event makes.
func (s *Server) describeJob(r *request, job citest.Job) object {
	status := jobStatus(job, r.now)
	url := fmt.Sprintf("%s/repos/%s/actions/jobs/%d", r.api, s.fullName(r.repository), job.JobID)
	described := withLinks(object{
		"id": job.JobID, "node_id": nodeID("CR", job.JobID), "run_id": job.ID, "run_attempt": job.Attempt, "run_url": s.runURL(r, job.ID),
		"name": job.Name, "workflow_name": job.Workflow, "labels": append([]string{}, job.Labels...),
		"head_sha": commitOf(job.Run), "head_branch": branchOf(job.Run), "status": status, "conclusion": nil,
		"created_at": timestamp(job.Created), "started_at": timestamp(job.Created), "completed_at": nil,
		"runner_id": nil, "runner_name": nil, "runner_group_id": nil, "runner_group_name": nil, "steps": []object{}, "url": url,
	}, url, "html check_run")

	if status != "queued" && !job.NoRunner {
		described["started_at"] = timestamp(job.Started)
		described["runner_id"] = job.JobID
		described["runner_name"] = cmp.Or(job.RunnerName, fmt.Sprintf("runner-%d", job.JobID))
		described["runner_group_name"] = orNull(job.RunnerGroup)
	}
	if status == "completed" {
		described["conclusion"] = job.Conclusion
		if !job.Completed.IsZero() {
			described["completed_at"] = timestamp(job.Completed)
		}
	}
	return described
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
