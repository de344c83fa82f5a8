package api_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

const (
	ciJobsPath   = "/api/v1/tenant/ci/autopilot/jobs"
	ciExportPath = "/api/v1/tenant/ci/autopilot/export.csv"

	formulaJob = `=HYPERLINK("x", "a,b") 🚀`
)

type listedJob struct {
	Job           string
	Name          string
	Status        string
	Jobs          int64
	Cost          *pricing.Money `json:"estimated_cost_usd"`
	Saved         *pricing.Money `json:"saved_usd"`
	BilledMinutes float64        `json:"billed_minutes"`
	Estimated     bool
	Unpriced      bool
}

// listJobs follows the cursor through pages of two, so that ties fall across pages.
func (s ciServer) listJobs(query string) (jobs []listedJob) {
	s.t.Helper()
	for cursor := ""; ; {
		var page struct {
			Jobs []listedJob
			Next string `json:"next_cursor"`
		}
		s.key.Get(ciJobsPath + "?limit=2&cursor=" + cursor + "&" + query).Into(&page)
		jobs = append(jobs, page.Jobs...)
		if cursor = page.Next; cursor == "" {
			return jobs
		}
	}
}

func (s ciServer) exportJobs(query string) (rows []map[string]string) {
	s.t.Helper()
	response := s.key.Get(ciExportPath + "?" + query)
	require.Equal(s.t, http.StatusOK, response.Status, response.Body)
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(response.Body, "\uFEFF"))).ReadAll()
	require.NoError(s.t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// reportEveryKindOfJob returns the run that was routed and then run again.
func (s ciServer) reportEveryKindOfJob() run {
	s.connect("ubicloud")
	first := s.newRun()
	first.Commit = "abc123"
	first.Branch = "-fix"
	first.route("jobs", fields{"test": "", "lint": ""})
	lint := first.job("lint", ubicloud, time.Minute)
	failed := first.job("Test (1)", ubicloud, 4*time.Minute)
	failed.Conclusion = "failure"
	skipped := first.job("deploy", hosted, 0)
	skipped.Conclusion = "skipped"
	skipped.NoRunner = true
	s.finish(first.job("route", hosted, 5*time.Second), lint, failed, skipped)

	second := first
	second.Attempt = 2
	copied := lint
	copied.Run = second.Run
	copied.JobID = s.nextID()
	copied.Created = *s.now
	s.finish(copied, second.job("Test (1)", ubicloud, 3*time.Minute))

	// This run's path is never reported, and of its first attempt only a copy is.
	named := run{Run: citest.Run{Repository: "acme/web", Workflow: "@Nightly / all", ID: s.nextID(), Attempt: 2}, server: s}
	timedOut := named.job(formulaJob, hosted, 10*time.Minute)
	timedOut.Conclusion = "timed_out"
	onlyCopy := named.job("docs", hosted, time.Minute)
	onlyCopy.Created = onlyCopy.Completed.Add(time.Minute)
	s.finish(timedOut, onlyCopy)

	s.finish(s.newRun().job("train", "gpu-pool", time.Minute))
	s.newRun().route("jobs", fields{"waiting": ""})
	return first
}

func TestListedJobsAddUpToTheReport(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.reportEveryKindOfJob()
		for query, count := range map[string]int64{
			"":                                    8,
			"order=cost":                          8,
			"repository=ACME/api":                 6,
			atWorkflow[1:]:                        5,
			"job=+TEST":                           2,
			"provider=Ubicloud&order=cost":        4,
			"workflow=%40Nightly+%2F+all":         2,
			"workflow=CI":                         1,
			"job=" + url.QueryEscape(formulaJob):  1,
			"repository=acme/web&provider=depot":  0,
			"from=2020-01-01&to=2020-01-31&job=a": 0,
		} {
			type sums struct {
				Jobs, Estimated, Unpriced int64
				Cost                      pricing.Money `json:"estimated_cost_usd"`
				Saved                     pricing.Money `json:"saved_usd"`
				BilledMinutes             float64       `json:"billed_minutes"`
			}
			var listed sums
			for _, job := range s.listJobs(query) {
				listed.Jobs += job.Jobs
				listed.Cost += domain.OrZero(job.Cost)
				listed.Saved += domain.OrZero(job.Saved)
				listed.BilledMinutes += job.BilledMinutes
				if job.Estimated {
					listed.Estimated += job.Jobs
				}
				if job.Unpriced {
					listed.Unpriced += job.Jobs
				}
			}

			var report struct{ Totals sums }
			s.key.Get(ciReportPath + "?" + strings.ReplaceAll(query, "order=cost", "")).Into(&report)
			require.Equal(t, report.Totals, listed, query)
			require.Equal(t, count, listed.Jobs, query)
			require.Len(t, s.exportJobs(strings.ReplaceAll(query, "order=cost", "")), int(count), query)
		}
		require.Empty(t, s.forOrg("Globex").listJobs(""))
	})
}

func TestJobsAreFilteredAndOrdered(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		routed := s.reportEveryKindOfJob()
		pasted := url.QueryEscape(fmt.Sprintf(" https://github.com/acme/api/actions/runs/%d/job/5?pr=1", routed.ID))
		for query, want := range map[string][]string{
			"conclusion=failed":                       {formulaJob, "Test (1)"},
			"conclusion=Timed+out":                    {formulaJob},
			"conclusion=canceled":                     {},
			"rerun=TRUE":                              {formulaJob, "Test (1)"},
			"rerun=false&repository=acme/web":         {"docs"},
			"unpriced=true":                           {"train"},
			"estimated=true":                          {""},
			"routing_job=true":                        {"route"},
			"routed=false&run_id=" + pasted:           {"route"},
			"order=cost&routed=true&run_id=" + pasted: {"Test (1)", "Test (1)", "lint"},
		} {
			require.Equal(t, want, domain.Map(s.listJobs(query), func(job listedJob) string { return job.Name }), query)
		}

		costs := domain.Map(s.listJobs("order=cost"), func(job listedJob) pricing.Money { return -domain.OrZero(job.Cost) })
		require.True(t, slices.IsSorted(costs))
		require.Equal(t, "placed", s.listJobs("")[0].Status)
		require.Nil(t, s.listJobs("unpriced=true")[0].Cost)
	})
}

func TestABadListOfJobsIsRefusedByName(t *testing.T) {
	s := newCIServer(t, dbtest.SQLite(t))
	s.reportPastRuns(2, hosted, time.Minute, "success")
	cursor := s.key.Get(ciJobsPath + "?limit=1").Data()["next_cursor"].(string)

	for query, field := range map[string]string{
		ciJobsPath + "?conclusion=broken":                "conclusion",
		ciJobsPath + "?rerun=maybe":                      "rerun",
		ciJobsPath + "?order=name":                       "order",
		ciJobsPath + "?run_id=1%0A2":                     "run_id",
		ciJobsPath + "?order=cost&cursor=" + cursor:      "cursor",
		ciExportPath + "?repository=api":                 "repository",
		ciExportPath + "?group_by=branch":                "group_by",
		ciExportPath + "?group_by=job&conclusion=failed": "conclusion",
	} {
		require.Contains(t, s.key.Get(query).Refused(http.StatusBadRequest), field, query)
	}
}

func TestACIExportKeepsTextAsTextAndLeavesUnpricedBlank(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.reportEveryKindOfJob()

		require.Subset(t, s.exportJobs("conclusion=timed_out")[0], map[string]string{
			"name": "'" + formulaJob, "workflow": "'@Nightly / all", "workflow_path": "", "run_attempt": "2",
			"run_seconds": "600", "billed_minutes": "10", "estimated_cost_usd": pricing.USD(0.06).String(), "estimated": "false",
		})
		require.Subset(t, s.exportJobs("routing_job=true")[0], map[string]string{
			"branch": "'-fix", "commit": "abc123", "saved_usd": pricing.USD(-0.006).String(),
		})
		blank := map[string]string{"estimated_cost_usd": "", "saved_usd": "", "billed_minutes": ""}
		require.Subset(t, s.exportJobs("unpriced=true")[0], blank)
		require.Subset(t, s.exportJobs("group_by=job&job=train")[0], blank)

		for groupBy, count := range map[string]int{"provider": 3, "+Repository": 2, "workflow": 3, "job": 7} {
			require.Len(t, s.exportJobs("group_by="+groupBy), count, groupBy)
		}
		require.Subset(t, s.exportJobs("group_by=workflow&repository=acme/web")[0], map[string]string{
			"repository": "acme/web", "workflow": "'@Nightly / all", "jobs": "2", "billed_minutes": "11", "failure_rate": "0.5",
			"median_run_seconds": "330", "p95_run_seconds": "600",
		})

		disposition := s.key.Get(ciExportPath + "?from=2026-11-01&to=2026-11-30&repository=acme/web&job=%22a%0D%0Ab").Header.Get("Content-Disposition")
		require.Equal(t, "attachment; filename=ci_acme-web_a-b_jobs_2026-11-01_to_2026-11-30.csv", disposition)
	})
}

func TestAnExportOfSeveralPagesHasEveryJobOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := newCIServer(t, database)
		const count = domain.MaxLimit + 1
		var changes []routing.JobChange
		for i := range count {
			changes = append(changes, routing.JobChange{After: routing.Job{
				Run: routing.RunKey{Repository: "acme/api", ID: fmt.Sprint(i % 7)}, ID: fmt.Sprint(i), Group: fmt.Sprint(i), At: noon, Totals: routing.Totals{Jobs: 1},
			}})
		}
		orgID := s.Caller("Acme", account.Owner).Org.ID
		require.NoError(t, cistore.New(database).Routing.Update(t.Context(), orgID, func(tx routing.Tx) error {
			return tx.ApplyJobChanges(t.Context(), changes)
		}))

		jobs := domain.Map(s.exportJobs(""), func(row map[string]string) string { return row["job"] })
		require.Len(t, jobs, count)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(jobs))), count)
	})
}
