package api_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
)

func (s ciServer) totalsWhere(filter url.Values) fields {
	s.t.Helper()
	return s.key.Get(ciReportPath + "?from=2026-11-01&to=2027-10-31&" + filter.Encode()).Data()["totals"].(map[string]any)
}

func TestAReportHasBilledMinutesFailureRatesAndPercentiles(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		// Twenty jobs run for 10 to 200 seconds, after a wait of 1 to 20.
		for i := range 20 {
			job := s.newRun().job("Unit  Tests (22)", hosted, time.Duration(i+1)*10*time.Second)
			job.Created = job.Started.Add(-time.Duration(i+1) * time.Second)
			job.Conclusion = map[int]string{0: "failure", 1: "timed_out", 2: "cancelled", 3: "cancelled", 4: "cancelled", 5: "cancelled"}[i]
			if job.Conclusion == "" {
				job.Conclusion = "success"
			}
			s.finish(job)
		}
		s.newRun().play("build", "depot-ubuntu-24.04", 90*time.Second, "success")
		s.newRun().play("train", "gpu-pool", time.Hour, "success")

		tests := fields{
			"jobs": 20.0, "billed_minutes": 44.0, "failed": 2.0, "failure_rate": 0.125,
			"median_run_seconds": 105.0, "p95_run_seconds": 190.0, "median_wait_seconds": 10.5, "p95_wait_seconds": 19.0,
		}
		require.Subset(t, s.report().ByJob[0], tests)
		require.Subset(t, s.totalsWhere(url.Values{"job": {" UNIT tests "}}), tests)
		require.Subset(t, s.totalsWhere(url.Values{"provider": {"GitHub "}}), tests)
		require.Subset(t, s.totalsWhere(url.Values{"provider": {"depot"}}), fields{"jobs": 1.0, "billed_minutes": 1.5})
		require.Subset(t, s.totalsWhere(url.Values{"job": {"train"}}), fields{"unpriced": 1.0, "billed_minutes": 0.0, "median_run_seconds": 3600.0})
		require.Subset(t, s.totalsWhere(url.Values{"job": {"build"}, "provider": {"github"}}), fields{"jobs": 0.0, "failure_rate": nil, "p95_run_seconds": nil})
		require.Subset(t, s.totalsWhere(url.Values{"repository": {"acme/api"}, "workflow": {"CI"}}), fields{"jobs": 20.0})
	})
}

func TestRoutingJobsAreBilledButDoNotPullDownAWorkflowsTimes(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t), "ubicloud")
	run := s.newRun()
	run.route()
	require.Subset(t, s.totalsWhere(nil), fields{"estimated": 1.0, "billed_minutes": 0.0, "median_run_seconds": nil})

	s.finish(run.job("route", "ubuntu-slim", 4*time.Second), run.job("test", ubicloud, 10*time.Minute))
	want := fields{"billed_minutes": 11.0, "median_run_seconds": 600.0}
	require.Subset(t, s.report().ByWorkflow[0], want)
	require.Subset(t, s.key.Get(ciReportPath + "?from=" + noon.Format(time.DateOnly) + "&to=2027-01-31").Data()["trend"].([]any)[0], want)
	require.Subset(t, s.report().ByJob[1], fields{"job": "route", "median_run_seconds": 4.0})
	require.Subset(t, s.totalsWhere(url.Values{"job": {"route"}}), fields{"median_run_seconds": 4.0})
}
