package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

const (
	webhookSecret = "the benchmark's webhook secret"
	defaultRunner = "ubuntu-latest"
	jobsPerRun    = 20
	// deliverySenders is enough to fill every group commit.
	deliverySenders = 200

	routedRepository = gitHubOwner + "/routed"
	// routedHistoryRuns of the routed workflow have finished before it is measured.
	routedHistoryRuns = 10
)

// ciServer is a server that is set up for CI routing, and takes GitHub's deliveries.
type ciServer struct {
	*server
	webhookPath string
	lastID      atomic.Int64
}

// prepareCI sets the webhook's secret, connects every provider with limits that are checked but not reached, and gives the
// routed workflow a history.
func prepareCI(ctx context.Context, s *server) (*ciServer, error) {
	var webhook struct {
		URL string `json:"webhook_url"`
	}
	if err := s.callCI(ctx, s.owner, http.MethodPut, "/autopilot/github", map[string]any{"secret": webhookSecret}, &webhook); err != nil {
		return nil, err
	}
	address, err := url.Parse(webhook.URL)
	if err != nil {
		return nil, err
	}
	ci := &ciServer{server: s, webhookPath: address.Path}

	var listed struct{ Providers []struct{ Provider string } }
	if err := s.callCI(ctx, s.owner, http.MethodGet, "/autopilot/providers", nil, &listed); err != nil {
		return nil, err
	}
	for _, p := range listed.Providers {
		err := s.callCI(ctx, s.owner, http.MethodPut, "/autopilot/providers", map[string]any{
			"provider": p.Provider, "connected": true,
			"max_concurrent": 1e6, "max_per_hour": 1e6, "daily_spend_cap": 1e6, "monthly_spend_cap": 1e6,
		}, nil)
		if err != nil {
			return nil, err
		}
	}

	jobs, err := ci.routedRuns(ctx, routedRepository, routedHistoryRuns, ordinaryRun)
	if err != nil {
		return nil, err
	}
	return ci, ci.deliverAll(ctx, jobs, "completed")
}

// callCI sends input, if any, to a CI endpoint as JSON, and decodes the response's data field.
func (s *server) callCI(ctx context.Context, client *http.Client, method, path string, input, data any) (err error) {
	var body []byte
	if input != nil {
		if body, err = json.Marshal(input); err != nil {
			return err
		}
	}
	var response bytes.Buffer
	if err := s.send(ctx, client, method, ciPath+path, body, &response); err != nil || data == nil {
		return err
	}
	return json.Unmarshal(response.Bytes(), &struct{ Data any }{data})
}

// runShape is how many keys a workflow has, and how many jobs their matrices make in all.
type runShape struct {
	keys, jobs int
}

var ordinaryRun = runShape{keys: jobsPerRun, jobs: jobsPerRun}

func jobKey(i int) string { return fmt.Sprint("job-", i) }

// newRun returns a run with a fresh id, and the routing request that the action would send for it.
func (s *ciServer) newRun(repository string, keys int) (run citest.Run, request map[string]any) {
	run = citest.Run{
		Repository: repository, RepositoryID: int64(crc32.ChecksumIEEE([]byte(repository))) + 1,
		Path: ".github/workflows/ci.yml", Workflow: "CI", ID: s.lastID.Add(1), Attempt: 1,
	}
	jobs := map[string]string{}
	for i := range keys {
		jobs[jobKey(i)] = defaultRunner
	}
	return run, map[string]any{
		"repository": repository, "repository_id": run.RepositoryID, "workflow_path": run.Path, "workflow": run.Workflow,
		"run_id": run.ID, "default": defaultRunner, "jobs": jobs,
	}
}

// route routes a new run of 20 jobs. It takes a number so that it suits callAtFixedRate.
func (s *ciServer) route(ctx context.Context, _ int) error {
	_, request := s.newRun(routedRepository, jobsPerRun)
	return s.callCI(ctx, s.client, http.MethodPost, "/route", request, nil)
}

// routedRuns routes new runs, and returns their jobs, which have just ended on the runners that they were moved to.
// None has been delivered. The legs of a key are next to each other.
func (s *ciServer) routedRuns(ctx context.Context, repository string, runs int, shape runShape) (jobs []citest.Job, err error) {
	for range runs {
		run, request := s.newRun(repository, shape.keys)
		var placed struct {
			Jobs map[string]struct{ Runner, Reason string }
		}
		if err := s.callCI(ctx, s.client, http.MethodPost, "/route", request, &placed); err != nil {
			return nil, err
		}

		created := time.Now().Add(-5 * time.Minute)
		legs := shape.jobs / shape.keys
		for i := range shape.jobs {
			key := jobKey(i / legs)
			if placed.Jobs[key].Runner == defaultRunner {
				return nil, fmt.Errorf("%s was not moved: %s", key, placed.Jobs[key].Reason)
			}
			jobs = append(jobs, citest.Job{
				Run: run, JobID: s.lastID.Add(1), Name: fmt.Sprintf("%s (%d)", key, i%legs), Labels: []string{placed.Jobs[key].Runner},
				Conclusion: "success", Created: created, Started: created.Add(5 * time.Second), Completed: created.Add(4 * time.Minute),
			})
		}
	}
	return jobs, nil
}

func (s *ciServer) signed(ctx context.Context, d citest.Delivery) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.host+s.webhookPath, bytes.NewReader(d.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-GitHub-Event", d.Event)
	request.Header.Set("X-Hub-Signature-256", github.Sign(webhookSecret, d.Body))
	return request, nil
}

// post sends a signed delivery. Any status but 200 is an error.
func (s *ciServer) post(request *http.Request) error {
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("a delivery: %s: %s", response.Status, text)
	}
	return err
}

func (s *ciServer) deliver(ctx context.Context, d citest.Delivery) error {
	request, err := s.signed(ctx, d)
	if err != nil {
		return err
	}
	return s.post(request)
}

// deliverAll reports one action of each job, as fast as the server stores them.
func (s *ciServer) deliverAll(ctx context.Context, jobs []citest.Job, action string) error {
	senders, ctx := errgroup.WithContext(ctx)
	senders.SetLimit(deliverySenders)
	for _, job := range jobs {
		senders.Go(func() error { return s.deliver(ctx, job.Event(action)) })
	}
	return senders.Wait()
}

// deliverer returns a task to be timed, each call of which reports one action of the next job.
func (s *ciServer) deliverer(ctx context.Context, jobs []citest.Job, action string) func() error {
	return func() error {
		job := jobs[0]
		jobs = jobs[1:]
		return s.deliver(ctx, job.Event(action))
	}
}

// loadMovedJobs routes and reports n jobs, in runs of 100 over 30 repositories. A third of the runs are still in progress.
func (s *ciServer) loadMovedJobs(ctx context.Context, n int) error {
	const runsAtOnce = 5
	shape := runShape{keys: 4, jobs: 100}
	for round := range max(1, n/shape.jobs/runsAtOnce) {
		jobs, err := s.routedRuns(ctx, fmt.Sprint(gitHubOwner, "/service-", round%30), runsAtOnce, shape)
		if err != nil {
			return err
		}
		if err := s.deliverAll(ctx, jobs, []string{"completed", "completed", "in_progress"}[round%3]); err != nil {
			return err
		}
	}
	return nil
}
