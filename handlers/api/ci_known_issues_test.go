package api_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// Each of these is a fault that was reported in a similar system.

// recorded returns the one job of a decision's run.
func (s ciServer) recorded(decisionID string) routing.Job {
	s.t.Helper()
	_, jobs, err := s.CI.Reports.Decision(s.t.Context(), s.Caller(apptest.Org, account.Owner), decisionID)
	require.NoError(s.t, err)
	require.Len(s.t, jobs, 1)
	return jobs[0]
}

// google/go-github#2706
func TestAJobsEventsMayComeInAnyOrder(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			run := s.newRun()
			id := run.route().ID
			job := run.job("test", ubicloud, 150*time.Second)
			job.Started = job.Created.Add(20 * time.Second)
			life := job.Life()
			s.deliver(life[order[0]], life[order[1]], life[order[2]])

			stored := s.recorded(id)
			wait, _ := stored.Wait()
			require.Equal(t, 20*time.Second, wait, order)
			require.EqualValues(t, 130_000, stored.RunMS, order)
		}
		require.EqualValues(t, 6, s.report().Totals.Jobs)
	})
}

// runs-on/runs-on#539
func TestAnHourAtAnApprovalGateIsNotTheRunnersWait(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		var jobs []citest.Job
		for range 3 {
			run := s.newRun()
			run.route()
			job := run.job("test", ubicloud, 64*time.Minute)
			job.Started = job.Created.Add(time.Hour)
			s.deliver(job.Event("queued"), job.Event("waiting"))
			jobs = append(jobs, job)
		}
		s.advanceClock(20 * time.Minute)
		require.Equal(t, routing.Chosen, s.verdict())

		s.advanceClock(40 * time.Minute)
		for _, job := range jobs {
			s.deliver(job.Event("in_progress"))
		}
		s.finish(jobs...)
		s.requireTotals(3, 3, 0.015, 0.057)
		require.Equal(t, routing.Candidate{
			Runner: ubicloud, Provider: "ubicloud", VCPUs: 2, Verdict: routing.Chosen, Cost: new(pricing.USD(0.005)), RunSeconds: 240,
		}, s.preview().candidate(ubicloud))
	})
}

// ubicloud/ubicloud#1287
func TestANullJobIsIgnoredAndALoneEndIsEnough(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.Equal(t, false, s.post("workflow_job", `{"action":"queued","workflow_job":null}`).Data()["recorded"])
		s.requireTotals(0, 0, 0, 0)

		s.finish(s.newRun().job("test", ubicloud, 4*time.Minute))
		s.requireTotals(1, 0, 0.005, 0)
		require.Equal(t, []string{ubicloud}, s.provider("ubicloud").ProvenLabels)
	})
}

// npm/cli#6978
func TestAWorkflowRefMayHoldASecondAtSign(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.route("repository", "acme/app", "workflow_path", "acme/app/.github/workflows/ci.yml@refs/tags/plugin@1.0.0")
		require.Equal(t, ".github/workflows/ci.yml", s.decisions("").Decisions[0]["workflow_path"])
	})
}

// actions/runner#3978
func TestASecondAttemptMatchesTheFirstsDecision(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		id := run.route().ID
		run.Attempt = 2
		s.advanceClock(24 * time.Hour)
		s.finish(run.job("test", ubicloud, 4*time.Minute))
		require.Equal(t, id, s.recorded(id).DecisionID)
		s.requireTotals(1, 1, 0.005, 0.019)
		require.Equal(t, pricing.USD(0.005), s.provider("ubicloud").Usage.Today, "it counts on the day that it was run again")
	})
}

// patrickloeber/python-github-action-template#10
func TestAJobIsBilledItsProvidersWay(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for _, c := range []struct {
			label   string
			seconds time.Duration
			public  bool
			cost    float64
		}{
			{"ubuntu-latest", 14, false, 0.006}, {"ubuntu-latest", 61, false, 0.012}, {"depot-ubuntu-24.04", 14, false, 0.0014},
			{"ubuntu-latest", 3600, true, 0}, {"ubuntu-latest-4-cores", 14, true, 0.012},
		} {
			before := s.report().Totals
			run := s.newRun()
			run.Public = c.public
			s.finish(run.job("test", c.label, c.seconds*time.Second))
			require.Equal(t, routing.Totals{Jobs: 1, Cost: pricing.USD(c.cost)}, s.report().Totals.Plus(before, -1), c)
		}
	})
}

// BerriAI/litellm#34732
func TestParallelRequestsOnTwoServersNeverPassALimit(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		var servers [2]ciServer
		for i, database := range []*db.DB{dbtest.Open(t, target), dbtest.Open(t, target)} {
			servers[i] = newCIServer(t, database, "ubicloud")
		}
		servers[0].setProvider("ubicloud", "max_concurrent", 5)

		var requests sync.WaitGroup
		responses := make([]apptest.Response, 50)
		for i := range responses {
			requests.Go(func() { responses[i] = servers[i%2].key.Post(ciRoutePath, baseRouteRequest.with("run_id", i+1)) })
		}
		requests.Wait()

		placed := map[string]int{}
		for _, response := range responses {
			var r routeResponse
			response.Into(&r)
			placed[r.Jobs["test"].Runner]++
		}
		require.Equal(t, map[string]int{ubicloud: 5, hosted: 45}, placed)
	})
}
