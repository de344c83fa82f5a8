package web_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// The large organization has 2,000 repositories of two workflows, and 100,000 runs of five jobs in 90 days.
const (
	largeRepositories = 2000
	largeDays         = 90
	largeRunsPerDay   = 1112
	maxPageBytes      = 300_000
)

var largeEnd = time.Date(2026, time.November, 21, 0, 0, 0, 0, time.UTC)

// BenchmarkCIPages loads each CI page of a large organization, and fails for one that is too big.
func BenchmarkCIPages(b *testing.B) {
	const (
		quarter = "?from=2026-08-23&to=2026-11-20"
		small   = "&repository=acme/service-1999"
		job     = "&workflow_path=ci.yml&job=test"
	)
	pages := [][2]string{
		{"overview", ciOverview},
		{"overview-90-days", ciOverview + quarter},
		{"overview-sorted", ciOverview + quarter + "&job_search=test&job_sort=run_p95&job_page=40&find_repository=service-19"},
		{"provider", ciOverview + quarter + "&provider=github"},
		{"largest-repository", ciOverview + quarter + "&repository=acme/service-0"},
		{"small-job", ciOverview + quarter + small + job},
		{"jobs", ciJobs + quarter},
		{"jobs-by-cost", ciJobs + quarter + "&order=cost"},
		{"jobs-of-small-repository", ciJobs + quarter + small},
		{"jobs-matching-nothing", ciJobs + quarter + "&conclusion=neutral&rerun=true"},
		{"run", ciJobs + "/run?repository=acme/service-0&run_id=1"},
		{"history", ciOverview + "/history"},
		{"runners", ciOverview + "/runners"},
		{"providers", ciOverview + "/providers"},
		{"settings", ciSettings},
		{"setup", ciOverview + "/setup"},
	}

	for name, target := range map[string]func(testing.TB) string{"sqlite": dbtest.SQLitePath, "postgres": dbtest.PostgresURL} {
		b.Run(name, func(b *testing.B) {
			owner := serveLargeOrganization(b, dbtest.Open(b, target(b)))
			for _, page := range pages {
				b.Run(page[0], func(b *testing.B) {
					var response apptest.Response
					for b.Loop() {
						response = owner.For(b).Get(page[1])
					}
					require.Equal(b, http.StatusOK, response.Status)
					b.ReportMetric(float64(len(response.Body))/1000, "KB")
					require.Less(b, len(response.Body), maxPageBytes)
				})
			}
		})
	}
}

func serveLargeOrganization(b *testing.B, database *db.DB) *apptest.Client {
	server := apptest.At(b, database, largeEnd.Add(-time.Second))
	orgID := server.Caller(apptest.Org, account.Owner).Org.ID
	stores := cistore.New(database)
	random := rand.New(rand.NewPCG(1, 2))

	for day := range largeDays {
		var changes []routing.JobChange
		for i := range largeRunsPerDay {
			changes = append(changes, largeRun(day*largeRunsPerDay+i, random)...)
		}
		require.NoError(b, stores.Routing.Update(b.Context(), orgID, func(tx routing.Tx) error { return tx.ApplyJobChanges(b.Context(), changes) }))
	}
	require.NoError(b, stores.Routing.Update(b.Context(), orgID, func(tx routing.Tx) error {
		for i := range 2 * largeRepositories {
			require.NoError(b, tx.TouchLevel(b.Context(), largeWorkflow(i)))
		}
		return nil
	}))
	require.NoError(b, stores.Settings.Update(b.Context(), orgID, func(tx settings.Tx) error {
		for i := range largeRepositories {
			require.NoError(b, tx.SaveSettings(b.Context(), largeWorkflow(2*i), settings.Values{MaxCores: new(8)}))
			require.NoError(b, tx.SaveJobSettings(b.Context(), settings.JobSettings{Level: largeWorkflow(2 * i), Pins: []string{"e2e"}}))
		}
		return nil
	}))

	owner := server.SignedIn(account.Owner)
	for i := range 60 {
		workflow := largeWorkflow(i)
		owner.Post("/api/v1/tenant/ci/route", map[string]any{
			"repository": workflow.Repository, "workflow_path": workflow.WorkflowPath, "default": "ubuntu-24.04",
			"jobs": map[string]string{"lint": "", "build": "", "test": "", "e2e": "", "package": ""},
		}).Data()
	}
	if database.Dialect() == db.Postgres {
		// A database that grew over 90 days would have been vacuumed and analyzed by now.
		require.NoError(b, db.Exec(b.Context(), database, "analyze", `ANALYZE`))
	}
	return owner
}

func largeWorkflow(number int) settings.Level {
	file := []string{"ci.yml", "release.yml"}[number%2]
	return settings.Level{Repository: fmt.Sprint("acme/service-", number/2), WorkflowPath: ".github/workflows/" + file}
}

// largeRun returns a run's jobs. One run in five is of the first workflow, as in an organization that has a monorepo.
func largeRun(number int, random *rand.Rand) (changes []routing.JobChange) {
	workflow := random.IntN(2 * largeRepositories)
	if number%5 == 0 {
		workflow = 0
	}
	level := largeWorkflow(workflow)
	at := largeEnd.AddDate(0, 0, -largeDays).Add(time.Duration(number) * (24 * time.Hour / largeRunsPerDay))

	for i, name := range []string{"lint", "build", "test", "e2e", "package"} {
		length := time.Duration(10+random.IntN(1200)) * time.Second
		report := routing.JobReport{
			ID: int64(5*number + i + 1), Attempt: 1, Name: name, Label: "ubuntu-24.04", Stage: routing.Completed, HadRunner: true,
			Branch: "main", Commit: fmt.Sprintf("%040x", number), Conclusion: "success",
			Created: at.Add(-time.Duration(random.IntN(90)) * time.Second), Started: at, Completed: at.Add(length),
		}
		if random.IntN(12) == 0 {
			report.Conclusion = "failure"
		}
		cost := pricing.USD(0.006) * pricing.Money(length/time.Minute+1)
		changes = append(changes, routing.JobChange{After: routing.Job{
			Run:       routing.RunKey{Repository: level.Repository, ID: fmt.Sprint(number + 1)},
			ID:        fmt.Sprint(report.ID),
			Report:    report,
			Workflow:  routing.Workflow{Path: level.WorkflowPath},
			Group:     name,
			Provider:  []string{"github", "ubicloud", "blacksmith", "depot", "warpbuild"}[(workflow+i)%5],
			Runner:    report.Label,
			At:        at,
			Increment: time.Minute,
			// Half of the workflows lose money.
			Totals: routing.Totals{Jobs: 1, Routed: 1, RunMS: length.Milliseconds(), Cost: cost, Saved: cost / 4 * pricing.Money(1-workflow%2*2)},
		}})
	}
	return changes
}
