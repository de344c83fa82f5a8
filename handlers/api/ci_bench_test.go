package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/handlers/github"
)

const (
	jobsPerRun  = 20
	storedRuns  = 500_000 / jobsPerRun
	betweenRuns = 30 * 24 * time.Hour / storedRuns

	unknownRunLabel = "runs-on=%d/runner=8cpu-linux-x64"
	optionRunLabel  = "warp-ubuntu-2604-x64-2x;snapshot.key=%d"
)

var busyLabels = []string{
	"ubicloud-standard-2-ubuntu-2604", "ubicloud-standard-2-ubuntu-2604", ubicloud, "ubuntu-latest", "ubuntu-latest", hosted,
	blacksmith, "warp-ubuntu-2604-x64-2x", "depot-ubuntu-24.04", "nscloud-ubuntu-26.04-amd64-4x8", "windows-latest", "macos-latest",
}

// BenchmarkCI calls the server over loopback. Its clock moves on between runs as it would for a team with 500,000 jobs a month.
func BenchmarkCI(b *testing.B) {
	b.Run("empty", func(b *testing.B) { b.Run("route", newBusyCIServer(b).timeRouting) })
	b.Run("500000 jobs", func(b *testing.B) {
		s := newBusyCIServer(b)
		s.fill()
		// Filling went behind the server's back, so it is restarted. Its first request measures the runners' waits.
		s = newCIServer(b, s.DB)
		*s.lastID *= 2
		began := time.Now()
		s.route()
		fmt.Println("the first request after a restart took", time.Since(began).Round(time.Millisecond))
		b.Run("report", s.timeReport)
		b.Run("route", s.timeRouting)
		b.Run("delivery", s.timeDeliveries)
	})
	b.Run("100000 labels", func(b *testing.B) {
		s := newBusyCIServer(b)
		for range 100 {
			s.recordDistinctLabels(unknownRunLabel, 1000)
		}
		b.Run("report", s.timeReport)
		b.Run("opportunities", func(b *testing.B) {
			s.time(b, func() *http.Request { return s.call(http.MethodGet, opportunitiesPath, nil) })
		})
		b.Run("route", s.timeRouting)
		b.Run("delivery", func(b *testing.B) {
			s.time(b, func() *http.Request { return s.deliveryCall(s.deliveryWithNewLabel(unknownRunLabel)) })
		})
	})
	b.Run("10000 labels with options", func(b *testing.B) {
		s := newBusyCIServer(b)
		for range 10 {
			s.recordDistinctLabels(optionRunLabel, 1000)
		}
		b.Run("route", s.timeRouting)
	})
}

// deliveryWithNewLabel reports the end of a job whose label has its run's id in it.
func (s ciServer) deliveryWithNewLabel(format string) citest.Delivery {
	run := s.newRun()
	return run.job(jobName(0), fmt.Sprintf(format, run.ID), time.Minute).Event("completed")
}

// recordDistinctLabels stores jobs without HTTP, in shared commits.
func (s ciServer) recordDistinctLabels(format string, jobs int) {
	orgID := s.Caller(apptest.Org, account.Owner).Org.ID
	var recorders errgroup.Group
	for range jobs {
		d := s.deliveryWithNewLabel(format)
		event, err := github.ParseDelivery(d.Event, d.Body)
		require.NoError(s.t, err)
		recorders.Go(func() error {
			_, err := s.CI.Routing.Record(s.t.Context(), orgID, event)
			return err
		})
	}
	require.NoError(s.t, recorders.Wait())
}

// newBusyCIServer has every provider connected, with limits that are checked but not reached.
func newBusyCIServer(b *testing.B) ciServer {
	s := newCIServer(b, dbtest.SQLite(b))
	for _, provider := range s.Prices.Book(b.Context()).RunnerProviders {
		s.setProvider(provider.Name, "connected", true, "max_concurrent", 1e6, "max_per_hour", 1e6, "daily_spend_cap", 1e6,
			"monthly_spend_cap", 1e6)
	}
	return s
}

func jobName(i int) string { return fmt.Sprint("job-", i) }

func (r run) requestForAllJobs() []byte {
	jobs := fields{}
	for i := range jobsPerRun {
		jobs[jobName(i)] = "ubuntu-latest"
	}
	body, err := json.Marshal(baseRouteRequest.with("run_id", r.ID, "default", "ubuntu-latest", "jobs", jobs))
	require.NoError(r.server.t, err)
	return body
}

func (s ciServer) timeReport(b *testing.B) {
	s.time(b, func() *http.Request { return s.call(http.MethodGet, ciReportPath+"?tz=America/Los_Angeles", nil) })
}

func (s ciServer) timeRouting(b *testing.B) {
	s.time(b, func() *http.Request {
		s.advanceClock(betweenRuns)
		return s.call(http.MethodPost, ciRoutePath, s.newRun().requestForAllJobs())
	})
}

// timeDeliveries reports the ends of routed jobs, which are the deliveries that take most work.
func (s ciServer) timeDeliveries(b *testing.B) {
	var due []citest.Delivery
	s.time(b, func() *http.Request {
		if len(due) == 0 {
			run := s.newRun()
			var r routeResponse
			s.key.Post(ciRoutePath, string(run.requestForAllJobs())).Into(&r)
			for name, job := range r.Jobs {
				due = append(due, run.job(name, job.Runner, 5*time.Minute).Event("completed"))
			}
		}
		request := s.deliveryCall(due[0])
		due = due[1:]
		return request
	})
}

func (s ciServer) deliveryCall(d citest.Delivery) *http.Request {
	request := s.call(http.MethodPost, s.hookPath, d.Body)
	request.Header.Set("X-GitHub-Event", d.Event)
	request.Header.Set("X-Hub-Signature-256", github.Sign(webhookSecret, d.Body))
	return request
}

// call makes a plain request, since the usual client also checks each answer against the API's description.
func (s ciServer) call(method, path string, body []byte) *http.Request {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, bytes.NewReader(body))
	require.NoError(s.t, err)
	request.Header = s.key.Header.Clone()
	return request
}

func (s ciServer) time(b *testing.B, next func() *http.Request) {
	var took []time.Duration
	for b.Loop() {
		request := next()
		began := time.Now()
		response, err := http.DefaultClient.Do(request)
		require.NoError(b, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		took = append(took, time.Since(began))
		require.NoError(b, err)
		require.Equal(b, http.StatusOK, response.StatusCode, "%s", body)
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op") // it would include making the requests
	for _, percentile := range []int{50, 95, 99} {
		b.ReportMetric(took[len(took)*percentile/100].Seconds()*1000, fmt.Sprintf("p%d-ms", percentile))
	}
}

// fill stores the last 30 days of 100 workflows, each run with its decision.
// The latest runs of the workflow that is timed come through the webhook, which gives its jobs full histories.
func (s ciServer) fill() {
	ctx := s.t.Context()
	owner := s.Caller(apptest.Org, account.Owner)
	random := rand.New(rand.NewPCG(1, 2))
	request, err := routing.ParseRequest(s.newRun().requestForAllJobs())
	require.NoError(s.t, err)
	decision, err := s.CI.Routing.Route(ctx, owner, request)
	require.NoError(s.t, err)
	catalog := runners.NewCatalog(s.Prices.Book(ctx), runners.Overrides{})

	const runsAtOnce = 250
	for first := 0; first < storedRuns; first += runsAtOnce {
		require.NoError(s.t, cistore.New(s.DB).Routing.Update(ctx, owner.Org.ID, func(tx routing.Tx) error {
			var jobs []routing.JobChange
			for i := first; i < first+runsAtOnce; i++ {
				decision.ID = uuid.Must(uuid.NewV7()).String()
				decision.RunID = fmt.Sprint(s.nextID())
				decision.At = ago(time.Duration(storedRuns-i) * betweenRuns)
				decision.Level = settings.Level{
					Repository: fmt.Sprint("acme/service-", random.IntN(50)), WorkflowPath: fmt.Sprintf(".github/workflows/%d.yml", i%2),
				}
				if err := tx.AddDecision(ctx, decision); err != nil {
					return err
				}
				for n := range jobsPerRun {
					// A job mostly stays on one runner.
					runner, _ := catalog.Find(busyLabels[(n+random.IntN(10)/9)%len(busyLabels)])
					jobs = append(jobs, routing.JobChange{After: storedJob(decision, s.nextID(), jobName(n), runner, random)})
				}
			}
			return tx.ApplyJobChanges(ctx, jobs)
		}))
	}

	for i := range 60 {
		run := s.newRun()
		s.deliver(run.RunEvent("requested"))
		for n := range jobsPerRun {
			s.deliver(run.job(jobName(n), busyLabels[[]int{
				0, 3, 4 + n%8,
			}[i%3]], time.Duration(200+random.IntN(200))*time.Second).Event("completed"))
		}
	}
}

func storedJob(d routing.Decision, id int64, name string, runner runners.Runner, random *rand.Rand) routing.Job {
	started := d.At.Add(time.Duration(random.ExpFloat64()*20) * time.Second)
	minutes := 1 + random.Int64N(12)
	job := routing.Job{
		Run:        routing.RunKey{Repository: d.Repository, ID: d.RunID},
		ID:         fmt.Sprint(id),
		Workflow:   routing.Workflow{Path: d.WorkflowPath, Name: d.Workflow},
		Group:      name,
		Provider:   runner.Provider,
		Runner:     runner.Key(),
		At:         started,
		DecisionID: d.ID,
		Default:    "ubuntu-latest",
		Report: routing.JobReport{
			ID: id, Attempt: 1, Name: name, Label: runner.Label, Stage: routing.Completed, HadRunner: true, Conclusion: "success",
			Created: d.At, Started: started, Completed: started.Add(time.Duration(minutes) * time.Minute),
		},
		Totals: routing.Totals{Jobs: 1, RunMS: minutes * 60_000, Cost: pricing.USD(float64(minutes) * *runner.USDPerMinute)},
	}
	if runner.Provider != runners.GitHub {
		job.RoutedAt = d.At
		job.Moved = 1
		job.Routed = 1
		job.Saved = pricing.USD(float64(minutes)*0.006) - job.Cost
	}
	return job
}
