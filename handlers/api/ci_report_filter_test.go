package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

// finishJobIn reports a run of one job on the hosted runner.
func (s ciServer) finishJobIn(repository, workflowFile string, length time.Duration) {
	s.t.Helper()
	run := s.newRun()
	run.Repository = repository
	run.Path = ".github/workflows/" + workflowFile
	run.Workflow = workflowFile
	s.deliver(run.RunEvent("requested"))
	s.finish(run.job("test", hosted, length))
}

func TestTheCIReportIsFilteredByRepositoryAndWorkflow(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		// The jobs start at 12:00 UTC on the 20th and at 00:35 on the 21st, which is still the 20th in New York.
		for range 2 {
			s.finishJobIn("acme/api", "ci.yml", 10*time.Minute)
			s.finishJobIn("acme/api", "docs.yml", 5*time.Minute)
			s.finishJobIn("acme/web", "ci.yml", 20*time.Minute)
			s.advanceClock(12 * time.Hour)
		}

		filters := []struct {
			query        string
			repositories int
			workflows    int
			perRound     float64
		}{
			{query: "", repositories: 2, workflows: 3, perRound: 0.21},
			{query: "&repository=acme/api", repositories: 1, workflows: 2, perRound: 0.09},
			{query: "&repository=+https://github.com/Acme/API.git", repositories: 1, workflows: 2, perRound: 0.09},
			{query: "&repository=acme/api&workflow_path=ci.yml", repositories: 1, workflows: 1, perRound: 0.06},
			{query: "&repository=acme/unknown"},
		}
		roundsByPeriod := map[string][]pricing.Money{
			"from=2026-11-20&to=2026-11-22":                     {1, 1, 0},
			"from=2026-11-20&to=2026-11-22&tz=America/New_York": {2, 0, 0},
			"from=2026-10-01&to=2027-01-31&tz=Asia/Kolkata":     {0, 2, 0, 0},
		}
		for _, filter := range filters {
			for period, rounds := range roundsByPeriod {
				var report struct {
					ciReport
					Series []pricing.Point
				}
				query := period + filter.query
				s.key.Get(ciReportPath + "?" + query).Into(&report)

				require.Equal(t, 2*pricing.USD(filter.perRound), report.Totals.Cost, query)
				require.Len(t, report.ByRepository, filter.repositories, query)
				require.Len(t, report.ByWorkflow, filter.workflows, query)
				require.Len(t, report.ByJob, filter.workflows, query)
				require.Len(t, report.Series, len(rounds), query)
				for i, point := range report.Series {
					require.Equal(t, rounds[i]*pricing.USD(filter.perRound), point.ByProvider["github"], query)
				}
			}
		}
	})
}

func TestABadFilterNeverReportsTheWholeOrganization(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for query, cause := range map[string]string{
			"repository=api":                       "owner/name",
			"workflow_path=ci.yml":                 "repository",
			"repository=acme/api&workflow_path=CI": "workflow_path",
			"repository=acme/api%":                 "percent-encoded",
			"repository=acme/api;acme/web":         "percent-encoded",
		} {
			require.Contains(t, s.key.Get(ciReportPath+"?"+query).Refused(http.StatusBadRequest), cause, query)
		}
	})
}
