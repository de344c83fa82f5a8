package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"autopilot/db"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/handlers/github"
)

const (
	repository    = "soak/api"
	defaultRunner = "ubuntu-24.04"
	webhookSecret = "the soak's webhook secret"
)

var (
	// minutePrices are written out, so that the sums owe nothing to the server's billing.
	minutePrices = map[string]pricing.Money{defaultRunner: 6_000_000, "ubicloud-standard-2-ubuntu-2404": 1_250_000}
	// stageAfter is a job's stage once so many steps of its script have taken effect.
	stageAfter = []routing.Stage{routing.Unreported, routing.Unreported, routing.Queued, routing.InProgress, routing.Completed}
)

// ciRun is a workflow run of one job, which is routed and then reported on the runner that it was given.
type ciRun struct {
	job        citest.Job
	minutes    int
	decisionID string // empty until one is acknowledged
	steps      script
}

type ciRuns struct {
	webhookPath string
	began       time.Time

	mu   sync.Mutex
	runs []*ciRun
}

func (r *ciRuns) setUp(ctx context.Context, c *client) error {
	for path, body := range map[string]object{
		"/autopilot/github":    {"secret": webhookSecret},
		"/autopilot/settings":  {"repository": repository, "policy": "cheapest"},
		"/autopilot/providers": {"provider": "ubicloud", "connected": true},
	} {
		if err := c.asOwner(ctx, http.MethodPut, ciPath+path, body, nil); err != nil {
			return err
		}
	}
	var tenant struct{ ID string }
	err := c.withKey(ctx, http.MethodGet, tenantPath, nil, &tenant)
	r.webhookPath = "/api/v1/webhooks/github/" + tenant.ID
	r.began = time.Now()
	return err
}

func (r *ciRuns) script(random *rand.Rand) script {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := int64(len(r.runs) + 1)
	run := &ciRun{minutes: 1 + random.IntN(5), job: citest.Job{
		Run:   citest.Run{Repository: repository, Path: ".github/workflows/ci.yml", Workflow: "CI", ID: id, Attempt: 1},
		JobID: id, Name: "test", Conclusion: "success",
	}}
	r.runs = append(r.runs, run)

	run.steps = script{{kind: ciDecisions, weight: 1, send: run.route}}
	for _, action := range []string{"queued", "in_progress", "completed"} {
		run.steps = append(run.steps, &step{kind: ciDeliveries, weight: 1, send: func(ctx context.Context, c *client) error {
			if action == "completed" && run.steps[3].acknowledged {
				if err := run.route(ctx, c); err != nil {
					return err
				}
			}
			delivery := run.job.Event(action)
			header := http.Header{"X-Github-Event": {delivery.Event}, "X-Hub-Signature-256": {github.Sign(webhookSecret, delivery.Body)}}
			return c.deliver(ctx, r.webhookPath, header, delivery.Body)
		}})
	}
	return run.steps
}

// route is also called when the run's last delivery is resent, and must then get the same decision.
func (r *ciRun) route(ctx context.Context, c *client) error {
	var answer struct {
		ID   string `json:"decision_id"`
		Jobs map[string]struct{ Runner string }
	}
	err := c.withKey(ctx, http.MethodPost, ciPath+"/route", object{
		"repository": repository, "workflow_path": "ci.yml", "workflow": "CI", "run_id": r.job.ID, "run_attempt": 1,
		"default": defaultRunner, "jobs": object{"test": defaultRunner},
	}, &answer)
	runner := answer.Jobs["test"].Runner
	switch {
	case err != nil, r.decisionID != "" && r.decisionID == answer.ID:
		return err
	case r.decisionID != "":
		return fmt.Errorf("CI run %d got the decision %s, and then %s", r.job.ID, r.decisionID, answer.ID)
	case minutePrices[runner] == 0:
		return fmt.Errorf("CI run %d was sent to %q, whose price the soak does not know", r.job.ID, runner)
	}

	r.decisionID = answer.ID
	r.job.Labels = []string{runner}
	r.job.Created = time.Now()
	r.job.Started = r.job.Created
	r.job.Completed = r.job.Started.Add(time.Duration(r.minutes) * time.Minute)
	return nil
}

func (r *ciRuns) checkStored(ctx context.Context, database *db.DB, found *faults) error {
	decisions, err := valuesByKey[string](ctx, database, `SELECT run_id AS k, id AS v FROM ci_decisions`)
	if err != nil {
		return err
	}
	stages, err := valuesByKey[routing.Stage](ctx, database, `SELECT run_id AS k, stage AS v FROM ci_jobs WHERE github_id <> 0`)
	if err != nil {
		return err
	}

	for _, run := range r.runs {
		id := strconv.FormatInt(run.job.ID, 10)
		if len(decisions[id]) > 1 || run.decisionID != "" && !slices.Contains(decisions[id], run.decisionID) {
			found.add("CI run %s has the decisions %q, and was given %q", id, decisions[id], run.decisionID)
		}
		stage := routing.Unreported
		if len(stages[id]) > 0 {
			stage = stages[id][0]
		}
		least, most := run.steps.inEffect()
		if len(stages[id]) > 1 || stage < stageAfter[least] || stage > stageAfter[most] {
			found.add("CI run %s has jobs at the stages %v, and stage %v was acknowledged", id, stages[id], stageAfter[least])
		}
	}
	return nil
}

func (r *ciRuns) checkTotals(ctx context.Context, c *client, found *faults) error {
	type totals struct {
		Jobs, Routed, Estimated int
		Cost                    pricing.Money `json:"estimated_cost_usd"`
	}
	want := totals{Jobs: len(r.runs)}
	for _, run := range r.runs {
		want.Cost += pricing.Money(run.minutes) * minutePrices[run.job.Labels[0]]
		if run.job.Labels[0] != defaultRunner {
			want.Routed++
		}
	}

	var report struct{ Totals totals }
	err := c.withKey(ctx, http.MethodGet, ciPath+"/autopilot/report"+periodQuery(r.began, time.Now().Add(day)), nil, &report)
	if err == nil && report.Totals != want {
		found.add("the CI report has %+v, not %+v", report.Totals, want)
	}
	return err
}
