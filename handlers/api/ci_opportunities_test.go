package api_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
	"autopilot/domain/ci/citest"
	"autopilot/domain/pricing"
)

const (
	opportunitiesPath = "/api/v1/tenant/ci/autopilot/opportunities?from=2026-11-01&to=2027-10-31"
	ciPinsPath        = "/api/v1/tenant/ci/autopilot/pins"
)

type workflowSaving struct {
	Path      string        `json:"workflow_path"`
	Cost      pricing.Money `json:"estimated_cost_usd"`
	Saving    pricing.Money `json:"potential_saving_usd"`
	Runs      int
	Provider  string
	BreakEven *int `json:"break_even_slowdown_percent"`
	Routed    bool `json:"already_routed"`
	Moves     []struct {
		Job, From, To string
		Connected     bool
		Jobs          int
	}
	Stays []struct {
		Runner string
		Jobs   int
	}
}

type cause struct {
	Job         string
	Count, Jobs int
	Cost        float64 `json:"cost_usd"`
}

type opportunityReport struct {
	Saving    pricing.Money `json:"potential_saving_usd"`
	Workflows []workflowSaving
	Waste     fields
	FlakyUSD  float64 `json:"flaky_usd"`
	Flaky     []cause
}

func (s ciServer) opportunities() (report opportunityReport) {
	s.t.Helper()
	s.key.Get(opportunitiesPath).Into(&report)
	return report
}

// play reports a run with one job, and returns the job.
func (r run) play(name, label string, length time.Duration, conclusion string) citest.Job {
	r.server.t.Helper()
	job := r.job(name, label, length)
	job.Conclusion = conclusion
	r.server.deliver(r.RunEvent("requested"))
	r.server.finish(job)
	return job
}

func (s ciServer) playRuns(runs int, label string, length time.Duration) {
	for range runs {
		s.newRun().play("test", label, length, "success")
	}
}

func TestAWorkflowsPotentialSavingNeedsNoRoutingAndNoProvider(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.Empty(t, s.opportunities().Workflows)
		s.playRuns(10, hosted, 210*time.Second)

		// A run is billed 4 minutes at $0.006, or at $0.00125 and $0.002 for the routing job. At 18 minutes those are $0.0245.
		report := s.opportunities()
		w := report.Workflows[0]
		require.Equal(t, pricing.USD(0.24), w.Cost)
		require.Equal(t, pricing.USD(0.17), w.Saving)
		require.Equal(t, w.Saving, report.Saving)
		require.Equal(t, "ubicloud", w.Provider)
		require.Equal(t, new(385), w.BreakEven, "3.5 minutes may grow to 17")
		require.Equal(t, "[{test ubuntu-24.04 "+ubicloud+" false 10}]", fmt.Sprint(w.Moves))

		skipped := s.newRun().job("test", hosted, 0)
		skipped.Conclusion = "skipped"
		skipped.NoRunner = true
		s.deliver(skipped.RunEvent("requested"), skipped.Event("completed"))
		require.Equal(t, pricing.USD(0.168), s.opportunities().Saving, "a run that skips every job would still ask")
	})
}

func TestPotentialSavingsKeepToTheSettings(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		set      func(s ciServer)
		provider string
	}{
		"routing off":       {set: func(s ciServer) { s.configure("enabled", false) }, provider: "ubicloud"},
		"allowed providers": {set: func(s ciServer) { s.configure("allowed_providers", []string{"github", "blacksmith"}) }, provider: "blacksmith"},
		"the repository's providers": {
			set:      func(s ciServer) { s.configure("repository", "acme/api", "allowed_providers", []string{"blacksmith"}) },
			provider: "blacksmith",
		},
		"another repository's providers": {
			set:      func(s ciServer) { s.configure("repository", "acme/web", "allowed_providers", []string{"blacksmith"}) },
			provider: "ubicloud",
		},
		"no secrets": {
			set: func(s ciServer) {
				s.configure("allowed_providers", []string{"ubicloud"})
				s.setProvider("ubicloud", "allow_secrets", false)
			},
		},
		"too few cores": {set: func(s ciServer) { s.configure("max_cores", 1) }},
		"a pin": {set: func(s ciServer) {
			s.admin.Put(ciPinsPath, fields{"repository": "acme/api", "workflow_path": workflowPath, "job": "unit-tests"}).Data()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newCIServer(t, dbtest.SQLite(t))
			s.newRun().play("Unit tests (22)", hosted, 10*time.Minute, "success")
			test.set(s)

			report := s.opportunities()
			require.Equal(t, test.provider, report.Workflows[0].Provider)
			if test.provider == "" {
				require.Equal(t, pricing.USD(-0.002), report.Workflows[0].Saving)
				require.Nil(t, report.Workflows[0].BreakEven)
				require.Zero(t, report.Saving)
			}
		})
	}
}

func TestFreeAndUnknownRunnersAndGitHubsOwnWorkflowsPromiseNothing(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t))
	public := s.newRun()
	public.Repository = "acme/open"
	public.Public = true
	public.play("test", hosted, time.Hour, "success")
	s.newRun().play("train", "gpu-pool", time.Hour, "success")
	codeQL := s.newRun()
	codeQL.Path = "dynamic/github-code-scanning/codeql"
	codeQL.play("Analyze", hosted, time.Hour, "success")

	report := s.opportunities()
	require.Zero(t, report.Saving)
	require.Len(t, report.Workflows, 2)
	require.Equal(t, []pricing.Money{0, pricing.USD(-0.002)}, []pricing.Money{report.Workflows[0].Saving, report.Workflows[1].Saving})
}

func TestAJobHasOneRowForEachLabelThoughItsRepositoryTurnsPublic(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t))
	for i := range 3 {
		r := s.newRun()
		r.Public = i > 0
		r.play("test", "depot-ubuntu-24.04-16", time.Hour, "success")
		r.play("train", fmt.Sprint("gpu-pool-", i%2), time.Hour, "success")
	}

	workflow := s.opportunities().Workflows[0]
	require.Len(t, workflow.Moves, 1)
	require.Equal(t, 3, workflow.Moves[0].Jobs)
	require.Equal(t, "[{gpu-pool-0 2} {gpu-pool-1 1}]", fmt.Sprint(workflow.Stays))
}

func TestARoutedWorkflowOffersOnlyWhatAnotherProviderWouldAdd(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t), "blacksmith")
	s.playRuns(3, hosted, 10*time.Minute)
	run := s.newRun()
	require.Equal(t, blacksmith, run.route().Jobs["test"].Runner)
	s.finish(run.job("route", "ubuntu-slim", 5*time.Second), run.job("test", blacksmith, 10*time.Minute))

	w := s.opportunities().Workflows[0]
	require.True(t, w.Routed)
	require.Equal(t, 1, w.Runs)
	require.Equal(t, pricing.USD(0.04-0.0125), w.Saving)

	keyless := s.newRun()
	keyless.play("route", "ubuntu-slim", 5*time.Second, "success")
	keyless.play("test", hosted, 10*time.Minute, "success")
	require.Equal(t, w.Saving, s.opportunities().Saving, "a fork's run has the routing job, and cannot be routed")

	s.connect("ubicloud")
	require.Zero(t, s.opportunities().Saving, "routing will take it from here")
}

func TestATrialCallDoesNotMakeAWorkflowRouted(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t))
	s.playRuns(10, hosted, 210*time.Second)
	s.route()
	s.newRun().route()
	require.False(t, s.opportunities().Workflows[0].Routed)
	require.Equal(t, pricing.USD(0.17), s.opportunities().Saving)
}

func TestNothingIsPromisedForAJobThatRoutingWouldKeepFromTheRunner(t *testing.T) {
	t.Parallel()
	server := newCIServer(t, dbtest.SQLite(t))
	for name, request := range map[string][]any{
		"free":          {},
		"pinned":        {},
		"providers":     {"providers", []string{"github"}},
		"its-providers": {"jobs", fields{"test": fields{"providers": []string{"github"}}}},
		"needs":         {"ram_gb", 7},
	} {
		s := server.forOrg(name)
		if name == "pinned" {
			s.admin.Put(ciPinsPath, fields{"repository": "acme/api", "workflow_path": workflowPath, "job": "test"}).Data()
		}
		run := s.newRun()
		run.route(append(request, "names", fields{"test": "Backend checks"})...)
		run.play("Backend checks", hosted, 10*time.Minute, "success")
		require.Equal(t, name == "free", s.opportunities().Saving > 0, name)
	}
}

// plannedJob is a job whose every success takes the same time.
type plannedJob struct {
	key, label string
	legs       []time.Duration
}

type plannedRun struct {
	// endings has each leg's conclusion, and what share of its usual time it took.
	endings map[string]ending
}

type ending struct {
	conclusion string
	percent    time.Duration
}

func planWorkflow(random *rand.Rand) (jobs []plannedJob, runs []plannedRun) {
	labels := []string{hosted, "ubuntu-latest", "ubuntu-22.04", "ubuntu-24.04-arm", "windows-2025", "macos-15", "ubuntu-latest-8-cores", blacksmith, "ubuntu-slim"}
	for i := range 1 + random.IntN(3) {
		job := plannedJob{key: fmt.Sprint("job", i), label: labels[random.IntN(len(labels))]}
		scale := []int{20, 200, 2000}[random.IntN(3)]
		for range 1 + random.IntN(2) {
			job.legs = append(job.legs, time.Duration(1+random.IntN(scale))*10*time.Second)
		}
		jobs = append(jobs, job)
	}

	// Routing leaves a provider on which a job keeps failing, so a run that goes wrong is followed by one that passes.
	endings := []ending{{"success", 100}, {"failure", 40}, {"cancelled", 50}, {"cancelled", 300}, {"timed_out", 200}}
	for i := range 5 {
		run := plannedRun{endings: map[string]ending{}}
		for _, job := range jobs {
			for leg := range job.legs {
				run.endings[legName(job, leg)] = endings[i%2*random.IntN(len(endings))]
			}
		}
		runs = append(runs, run)
	}
	return jobs, runs
}

func legName(job plannedJob, leg int) string {
	return fmt.Sprintf("%s (%d)", job.key, leg)
}

func (p plannedRun) play(r run, jobs []plannedJob, labelOf func(plannedJob) string) {
	var played []citest.Job
	for _, job := range jobs {
		for leg, length := range job.legs {
			end := p.endings[legName(job, leg)]
			played = append(played, r.job(legName(job, leg), labelOf(job), length*end.percent/100))
			played[len(played)-1].Conclusion = end.conclusion
		}
	}
	r.server.finish(played...)
	r.server.deliver(r.RunEvent("completed"))
}

func TestThePotentialSavingIsWhatTheReportShowsOnceTheSameRunsAreRouted(t *testing.T) {
	t.Parallel()
	server := newCIServer(t, dbtest.SQLite(t))
	saving := 0
	for seed := range uint64(12) {
		s := server.forOrg(fmt.Sprint("org-", seed))
		jobs, runs := planWorkflow(rand.New(rand.NewPCG(seed, 1)))
		defaults := fields{}
		for _, job := range jobs {
			defaults[job.key] = job.label
		}
		for _, planned := range runs {
			planned.play(s.newRun(), jobs, func(job plannedJob) string { return job.label })
		}
		potential := s.opportunities().Workflows[0]

		s.connect("ubicloud", "blacksmith", "warpbuild", "depot", "namespace")
		s.configure("release", true) // which takes the best runner, where routing would draw among near equals
		for _, planned := range runs {
			r := s.newRun()
			answer := r.route("jobs", defaults)
			s.finish(r.job("route", "ubuntu-slim", 5*time.Second))
			planned.play(r, jobs, func(job plannedJob) string { return answer.Jobs[job.key].Runner })
		}

		require.Equal(t, potential.Saving, s.report().Totals.Saved, "seed %d: %+v", seed, jobs)
		if potential.Saving > 0 {
			saving++
		}
	}
	require.Greater(t, saving, 6, "most of the workflows have a saving to compare")
}

func TestWasteIsFailuresCancellationsRerunsAndRounding(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		lint := run.play("lint", hosted, 15*time.Second, "success")
		run.play("test", hosted, 10*time.Minute, "failure")
		s.newRun().play("test", hosted, 5*time.Minute, "timed_out")
		s.newRun().play("build", hosted, 2*time.Minute, "cancelled")

		// "Re-run failed jobs" reports lint again, though it does not run again.
		s.advanceClock(time.Hour)
		run.Attempt = 2
		lint.Run = run.Run
		lint.JobID = s.nextID()
		lint.Created = *s.now
		s.deliver(lint.Event("completed"))
		run.play("test", hosted, 20*time.Minute, "success")

		report := s.opportunities()
		require.Subset(t, report.Waste, fields{"failed_usd": 0.09, "cancelled_usd": 0.012, "rerun_usd": 0.12, "rounding_usd": 0.0045})
		job := fields{"repository": "acme/api", "workflow_path": workflowPath}
		for name, want := range map[string]fields{
			"failed_jobs":    job.with("job", "test", "count", 2.0, "jobs", 3.0, "cost_usd", 0.09),
			"cancelled_jobs": job.with("job", "build", "count", 1.0, "jobs", 1.0, "cost_usd", 0.012),
			"rerun_jobs":     job.with("job", "test", "count", 1.0, "jobs", 3.0, "cost_usd", 0.12),
			"rounding_jobs":  job.with("job", "lint", "count", 1.0, "jobs", 1.0, "cost_usd", 0.0045),
		} {
			require.Len(t, report.Waste[name], 1, name)
			require.Subset(t, report.Waste[name].([]any)[0], want, name)
		}
		require.Equal(t, []cause{{Job: "test", Count: 1, Jobs: 3, Cost: 0.06}}, report.Flaky)
	})
}

func TestAJobIsFlakyOnlyIfItThenPassesOnTheSameCommit(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t))
	on := func(commit string) run {
		r := s.newRun()
		r.Commit = commit
		return r
	}

	on("a1").play("flaky (22)", hosted, time.Minute, "failure")
	on("a1").play("flaky (22)", hosted, 2*time.Minute, "failure")
	on("A1").play("flaky (22)", hosted, 9*time.Minute, "success")

	on("b1").play("fixed", hosted, time.Minute, "failure")
	on("b2").play("fixed", hosted, time.Minute, "success")

	on("c1").play("broke", hosted, time.Minute, "success")
	on("c1").play("broke", hosted, time.Minute, "failure")

	on("d1").play("legs (22)", hosted, time.Minute, "failure")
	on("d1").play("legs (24)", hosted, time.Minute, "success")

	cut := on("e1")
	cut.play("legs with one name...", hosted, time.Minute, "failure")
	cut.play("legs with one name...", hosted, time.Minute, "success")

	on("f1").play("elsewhere", hosted, time.Minute, "failure")
	other := on("f1")
	other.Path = ".github/workflows/nightly.yml"
	other.play("elsewhere", hosted, time.Minute, "success")

	report := s.opportunities()
	require.Equal(t, []cause{{Job: "flaky", Count: 2, Jobs: 3, Cost: 0.018}}, report.Flaky)
	require.InDelta(t, 0.018, report.FlakyUSD, 1e-12)
}
