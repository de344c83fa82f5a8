package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/handlers/github"
)

// routedMatrix routes a run with a number of keys, and returns its jobs, shared evenly among those keys.
func (s ciServer) routedMatrix(keys, jobs int) (legs []citest.Job) {
	request := fields{}
	for i := range keys {
		request[jobName(i)] = ""
	}
	run := s.newRun()
	run.Workflow = "Matrix"
	placed := run.route("workflow_path", "matrix.yml", "workflow", run.Workflow, "jobs", request).Jobs
	for i := range jobs {
		key := jobName(i % keys)
		legs = append(legs, run.job(fmt.Sprintf("%s (%d)", key, i/keys), placed[key].Runner, 4*time.Minute))
	}
	return legs
}

func statusOf(t testing.TB, request *http.Request) int {
	response, err := http.DefaultClient.Do(request)
	if !assert.NoError(t, err) {
		return 0
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	assert.NoError(t, err)
	return response.StatusCode
}

func TestABurstOfDeliveriesIsStoredWhole(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		const jobs = 700 // more than any other kind of request may have in flight
		var senders sync.WaitGroup
		for _, job := range s.routedMatrix(4, jobs) {
			request := s.deliveryCall(job.Event("completed"))
			senders.Go(func() {
				assert.Equal(t, http.StatusOK, statusOf(t, request))
			})
		}
		senders.Wait()
		s.requireTotals(jobs, jobs, jobs*0.005, jobs*0.019)
	})
}

func TestCIRoutingNeedsNoneOfTheConnectionsThatReportsUse(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.finish(s.newRun().job("test", hosted, time.Minute))
		readers := s.DB.Pools()["read"]
		for range readers.Stats().MaxOpenConnections {
			conn, err := readers.Conn(t.Context())
			require.NoError(t, err)
			defer conn.Close()
		}

		for range 2 { // The repository's id is new, and then known.
			s.advanceClock(2 * time.Hour) // Every cached value must be read again.
			body, err := json.Marshal(baseRouteRequest.with("run_id", s.nextID(), "repository_id", 7))
			require.NoError(t, err)
			unlessStuck, cancel := context.WithTimeout(t.Context(), time.Minute)
			status := statusOf(t, s.call(http.MethodPost, ciRoutePath, body).WithContext(unlessStuck))
			cancel()
			require.Equal(t, http.StatusOK, status)
		}
	})
}

// whileLocked runs wait while no CI write can be committed.
func (s ciServer) whileLocked(wait func(orgID string)) {
	orgID := s.Caller(apptest.Org, account.Owner).Org.ID
	require.NoError(s.t, cistore.New(s.DB).Routing.Update(s.t.Context(), orgID, func(routing.Tx) error {
		wait(orgID)
		return nil
	}))
}

// recordAndHangUp gives the service a delivery from a caller who does not wait for the answer.
func (s ciServer) recordAndHangUp(orgID string, d citest.Delivery) {
	event, err := github.ParseDelivery(d.Event, d.Body)
	require.NoError(s.t, err)
	ctx, hangUp := context.WithCancel(s.t.Context())
	hangUp()
	_, err = s.CI.Routing.Record(ctx, orgID, event)
	require.ErrorIs(s.t, err, context.Canceled)
}

func TestADeliveryIsStoredEvenIfGitHubHangsUp(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(_ *testing.T, s ciServer) {
		s.whileLocked(func(orgID string) {
			s.recordAndHangUp(orgID, s.newRun().job("test", hosted, time.Minute).Event("completed"))
		})
		// Deliveries are committed in order, so the first is stored once this one is.
		s.finish(s.newRun().job("test", hosted, time.Minute))
		s.requireTotals(2, 0, 0.012, 0)
	})
}

func TestADeliveryThatCannotBeStoredTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.NoError(t, db.Exec(t.Context(), s.DB, "make some jobs impossible to store",
			`CREATE UNIQUE INDEX one_poison ON ci_jobs (name) WHERE name = 'poison'`))
		s.finish(s.newRun().job("poison", hosted, time.Minute))

		s.whileLocked(func(orgID string) {
			for _, name := range []string{"first", "second", "poison", "third"} {
				s.recordAndHangUp(orgID, s.newRun().job(name, hosted, time.Minute).Event("completed"))
			}
		})
		s.finish(s.newRun().job("last", hosted, time.Minute))
		s.requireTotals(5, 0, 0.03, 0)
	})
}
