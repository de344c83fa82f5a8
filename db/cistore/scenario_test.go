package cistore_test

import (
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"

	"autopilot/domain/ci/citest"
)

// epoch is shortly before a month ends and North America's clocks go back.
var epoch = time.Date(2026, time.October, 30, 0, 0, 0, 0, time.UTC)

const (
	hosted   = "ubuntu-24.04"
	ubicloud = "ubicloud-standard-2-ubuntu-2404"
)

// scenario is one workflow run: its routing request, if it made one, and whichever of its deliveries came.
type scenario struct {
	run        citest.Run
	at         time.Time
	routed     bool
	deliveries []citest.Delivery
}

// request asks as a release, so that chance has no part in the answer.
func (s scenario) request() object {
	return object{
		"repository": s.run.Repository, "workflow_path": s.run.Path, "workflow": s.run.Workflow, "run_id": s.run.ID, "route_job": "route",
		"default": hosted, "jobs": object{"test": "", "lint": "", "mac": "macos-15"}, "private": true, "release": true, "policy": "cheapest",
	}
}

func (f *fixture) route(scenario scenario) {
	f.setNow(scenario.at)
	if scenario.routed {
		_, err := f.Routing.Route(f.ctx, f.owner, f.request(scenario.request()))
		f.must.NoError(err)
	}
}

// drawScenarios returns runs that began within a span of epoch, oldest first. runTime gives the length of a job on a label.
func drawScenarios(t *rapid.T, span time.Duration, runTime func(label string) time.Duration) (scenarios []scenario) {
	starts := rapid.SliceOfN(timeWithin(span), 3, 5).Draw(t, "starts")
	slices.SortFunc(starts, time.Time.Compare)
	for i, at := range starts {
		workflow := rapid.SampledFrom([]string{"ci", "ci", "ci", "ci", "nightly"}).Draw(t, "workflow")
		s := scenario{at: at, routed: !oneIn(t, 4, "unrouted"), run: citest.Run{
			Repository: rapid.SampledFrom([]string{"acme/api", "acme/api", "acme/api", "acme/api", "acme/web"}).Draw(t, "repository"),
			Path:       ".github/workflows/" + workflow + ".yml", Workflow: workflow, ID: int64(i + 1), Attempt: 1,
		}}
		for _, job := range drawJobs(t, s, runTime) {
			life := job.Life()
			if oneIn(t, 4, "gated") {
				life = slices.Insert(life, 1, job.Event("waiting"))
			}
			s.deliveries = append(s.deliveries, life...)
		}
		s.deliveries = append(s.deliveries, s.run.RunEvent("completed"))
		s.deliveries = slices.DeleteFunc(s.deliveries, func(citest.Delivery) bool { return oneIn(t, 5, "lost") })
		scenarios = append(scenarios, s)
	}
	return scenarios
}

func drawJobs(t *rapid.T, s scenario, runTime func(string) time.Duration) (jobs []citest.Job) {
	names := []string{"test (20)", "test (22)", "test (24)", "route", "lint", "deploy / lint", "Unit tests"}
	for i, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 2, 4, rapid.ID).Draw(t, "jobs") {
		label := rapid.SampledFrom([]string{ubicloud, hosted, ubicloud, "ubicloud", "depot-ubuntu-24.04", "self-hosted"}).Draw(t, "label")
		job := citest.Job{
			Run: s.run, JobID: s.run.ID*100 + int64(i), Name: name, Labels: []string{label}, Created: s.at.Add(time.Second),
			Conclusion: rapid.SampledFrom([]string{"success", "success", "success", "failure", "cancelled"}).Draw(t, "conclusion"),
		}
		job.Started = job.Created.Add(time.Duration(rapid.IntRange(0, 900).Draw(t, "wait")) * time.Second)
		job.Completed = job.Started.Add(runTime(label))
		job.NoRunner = job.Conclusion == "cancelled" && oneIn(t, 2, "never taken")
		jobs = append(jobs, job)

		if oneIn(t, 6, "re-run") {
			job.Attempt = 2
			job.JobID += 50
			job.Created = job.Completed.Add(time.Minute)
			if job.Conclusion != "success" {
				job.Started = job.Created
				job.Completed = job.Created.Add(runTime(label))
				job.Conclusion = "success"
				job.NoRunner = false
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func oneIn(t *rapid.T, n int, name string) bool {
	return rapid.IntRange(1, n).Draw(t, fmt.Sprint(name, " if ", n)) == n
}

// timeWithin favors the edges of the quarters of an hour, where sums are cut.
func timeWithin(span time.Duration) *rapid.Generator[time.Time] {
	const quarter = 15 * time.Minute
	return rapid.Custom(func(t *rapid.T) time.Time {
		// Multiplying by a prime spreads out the small numbers that rapid favors.
		quarters := rapid.IntRange(0, 999).Draw(t, "quarter") * 101 % int(span/quarter)
		offset := rapid.SampledFrom([]time.Duration{0, -time.Second, time.Second, -time.Millisecond, 7 * time.Minute}).Draw(t, "offset")
		return epoch.Add(time.Duration(quarters)*quarter + offset)
	})
}
