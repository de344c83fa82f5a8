package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"autopilot/domain/ci/citest"
	"autopilot/handlers/github/githubtest"
)

const (
	gitHubOwner       = "bench"
	jobsPerRepository = 250
	// historyLength leaves a margin inside the import's 90 days, so that every job is imported.
	historyLength = 89 * 24 * time.Hour

	runIDsPerRepository = 10_000_000
	jobIDsPerRun        = 100
)

// jobPlan is a job of a workflow file. With legs, it is a matrix.
type jobPlan struct {
	key     string
	legs    []string
	label   string
	minutes float64
}

type workflowPlan struct {
	name, path string
	jobs       []jobPlan
}

var (
	testWorkflow = workflowPlan{"CI", ".github/workflows/ci.yml", []jobPlan{
		{"lint", nil, "ubuntu-latest", 1.5},
		{"test", []string{"20", "22", "24"}, "ubuntu-latest", 6},
		{"build", nil, "ubuntu-24.04", 3},
	}}
	browserWorkflow = workflowPlan{"Browser tests", ".github/workflows/e2e.yml", []jobPlan{
		{"e2e", strings.Fields("1 2 3 4 5 6 7 8"), "ubuntu-latest-8-cores", 11},
	}}
	releaseWorkflow = workflowPlan{"Release", ".github/workflows/release.yml", []jobPlan{
		{"linux", nil, "ubuntu-24.04-arm", 4},
		{"windows", nil, "windows-latest", 9},
		{"macos", nil, "macos-latest", 7},
		{"publish", nil, "self-hosted", 1},
	}}
	labelWorkflow = workflowPlan{"Label", ".github/workflows/label.yml", []jobPlan{{"label", nil, "ubuntu-latest", 0.15}}}

	// A workflow is listed as often as it runs. Small repositories have only the first few.
	workflowMix = []workflowPlan{
		testWorkflow, testWorkflow, labelWorkflow, testWorkflow, releaseWorkflow, testWorkflow, browserWorkflow, testWorkflow, browserWorkflow,
	}
)

func (w workflowPlan) file() string {
	var file strings.Builder
	fmt.Fprintf(&file, "name: %s\non: push\njobs:\n", w.name)
	for _, job := range w.jobs {
		fmt.Fprintf(&file, "  %s:\n    runs-on: %s\n    steps: [{run: make}]\n", job.key, job.label)
		if job.legs != nil {
			fmt.Fprintf(&file, "    strategy: {matrix: {leg: [%s]}}\n", strings.Join(job.legs, ", "))
		}
	}
	return file.String()
}

func (j jobPlan) names() (names []string) {
	if j.legs == nil {
		return []string{j.key}
	}
	for _, leg := range j.legs {
		names = append(names, j.key+" ("+leg+")")
	}
	return names
}

// sampleRepository makes any of its runs from that run's number alone.
type sampleRepository struct {
	rank       int // 1 for the busiest
	workflows  []workflowPlan
	runs, jobs int
	end        time.Time
}

// generateRepositories shares out about that many jobs by Zipf's law: of 500,000, the busiest has 61,000 and the quietest 30.
func generateRepositories(jobs int, end time.Time) []sampleRepository {
	repositories := make([]sampleRepository, jobs/jobsPerRepository)
	var harmonic float64
	for i := range repositories {
		harmonic += 1 / float64(i+1)
	}

	var owed float64
	for i := range repositories {
		r := sampleRepository{rank: i + 1, workflows: workflowMix, end: end}
		if r.rank > len(repositories)/10+1 {
			r.workflows = workflowMix[:2+r.rank%4]
		}
		owed += float64(jobs) / harmonic / float64(r.rank)
		for ; float64(r.jobs) < owed; r.runs++ {
			r.jobs += len(r.jobsOf(r.runs, end))
		}
		owed -= float64(r.jobs)
		repositories[i] = r
	}
	return repositories
}

func (r sampleRepository) name() string {
	return fmt.Sprintf("%s/service-%d", gitHubOwner, r.rank)
}

func (r sampleRepository) runID(i int) int64 {
	return int64(r.rank)*runIDsPerRepository + int64(i)
}

// createdAt spreads the runs evenly, each repository in a phase of its own.
func (r sampleRepository) createdAt(i int) time.Time {
	phase := float64(r.rank*37%100) / 100
	ago := (1 - (float64(i)+phase)/float64(r.runs)) * float64(historyLength)
	return r.end.Add(-time.Duration(ago)).Truncate(time.Second)
}

// jobsOf cancels 3% of runs and fails 3% of the others' jobs. Half of the failed jobs are run again, and pass.
func (r sampleRepository) jobsOf(i int, created time.Time) (jobs []citest.Job) {
	random := rand.New(rand.NewPCG(uint64(r.rank), uint64(i)))
	workflow := r.workflows[random.IntN(len(r.workflows))]
	run := citest.Run{
		Repository: r.name(), Path: workflow.path, Workflow: workflow.name, ID: r.runID(i), Attempt: 1,
		Commit: fmt.Sprintf("%040x", r.runID(i)), Branch: "main",
	}
	cancelled := random.Float64() < 0.03
	rerun := random.Float64() < 0.5

	add := func(job citest.Job, created time.Time, minutes float64) {
		job.JobID = run.ID*jobIDsPerRun + int64(len(jobs))
		job.Created = created
		job.Started = created.Add(time.Duration(2+8*random.ExpFloat64()) * time.Second)
		job.Completed = job.Started.Add(time.Duration(minutes*60*(0.7+0.3*random.ExpFloat64())) * time.Second)
		jobs = append(jobs, job)
	}
	for _, plan := range workflow.jobs {
		for _, name := range plan.names() {
			job := citest.Job{Run: run, Name: name, Labels: []string{plan.label}, Conclusion: "success"}
			switch {
			case cancelled:
				job.Conclusion = "cancelled"
				add(job, created, plan.minutes/2)
			case random.Float64() < 0.03:
				job.Conclusion = "failure"
				add(job, created, plan.minutes/2)
				if rerun {
					job.Attempt = 2
					job.Conclusion = "success"
					add(job, created.Add(time.Hour), plan.minutes)
				}
			default:
				add(job, created, plan.minutes)
			}
		}
	}
	return jobs
}

func (r sampleRepository) forStandIn() githubtest.Repository {
	files := map[string]string{}
	for _, workflow := range r.workflows {
		files[workflow.path] = workflow.file()
	}
	return githubtest.Repository{Name: r.name(), Public: r.rank%20 == 0, Files: files, History: &githubtest.History{
		Runs:       r.runs,
		FirstRunID: r.runID(0),
		CreatedAt:  r.createdAt,
		Jobs:       func(i int) []citest.Job { return r.jobsOf(i, r.createdAt(i)) },
	}}
}
