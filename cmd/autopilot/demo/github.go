package demo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"autopilot/domain/ci/routing"
)

// speeds scales a job's run time on each provider, by the first word of its labels. They are made up, like all the activity.
var speeds = map[string]float64{"ubicloud": 0.95, "blacksmith": 0.85, "depot": 0.9}

// run is one run of a workflow, which the demo simulates.
type run struct {
	*generator
	workflow
	id      int64
	attempt int
}

func (g *generator) workflowRun(ctx context.Context, w workflow, at time.Time, routed bool) error {
	return run{generator: g, workflow: w, id: at.Unix(), attempt: 1}.play(ctx, at, routed)
}

// play runs one attempt, from its routing job on.
func (r run) play(ctx context.Context, at time.Time, routed bool) error {
	r.setClock(at)
	chosen := map[string]string{}
	if routed {
		decision, err := r.route(ctx)
		if err != nil {
			return err
		}
		for _, placed := range decision.Jobs {
			chosen[placed.Name] = placed.Runner
		}
		err = r.job(ctx, "route", "ubuntu-slim", at, r.around(4*time.Second, 0.2), "success")
		if err != nil {
			return err
		}
	} else if err := r.recordRequested(ctx); err != nil {
		return err
	}

	for _, j := range r.jobs {
		label := cmp.Or(chosen[j.key], j.label)
		provider, _, _ := strings.Cut(label, "-")
		for _, name := range j.names() {
			usual := time.Duration(float64(j.run) * cmp.Or(speeds[provider], 1))
			if err := r.attempts(ctx, j, name, label, at.Add(10*time.Second), usual, provider == j.failsOn); err != nil {
				return err
			}
		}
	}
	return nil
}

// attempts runs a job, which now and then goes wrong.
func (r run) attempts(ctx context.Context, j job, name, label string, queued time.Time, usual time.Duration, mustFail bool) error {
	length := r.around(usual, 0.08)
	switch luck := r.IntN(25); {
	case mustFail, luck == 0:
		return r.job(ctx, name, label, queued, length, "failure")
	case luck == 1:
		return r.job(ctx, name, label, queued, length/3, "cancelled")
	case luck < 6 && j.flaky:
		if err := r.job(ctx, name, label, queued, length/2, "failure"); err != nil {
			return err
		}
		queued = queued.Add(length/2 + 5*time.Minute)
		r.attempt++
	}
	if queued.After(r.end) {
		return nil
	}
	return r.job(ctx, name, label, queued, length, "success")
}

func (j job) names() (names []string) {
	name := cmp.Or(j.displayName, j.key)
	if j.matrix == nil {
		return []string{name}
	}
	for _, leg := range j.matrix {
		names = append(names, name+" ("+leg+")")
	}
	return names
}

func (r run) route(ctx context.Context) (routing.Decision, error) {
	jobs := object{}
	names := object{}
	for _, j := range r.jobs {
		jobs[j.key] = j.label
		if j.listed {
			names[j.key] = j.displayName
		}
	}
	request, err := routing.ParseRequest(asJSON(object{
		"repository": r.repository, "workflow_path": r.file, "workflow": r.name, "run_id": r.id, "route_job": "route", "event": "push",
		"default": r.jobs[0].label, "jobs": jobs, "names": names, "policy": r.policy, "private": !r.public, "run_attempt": r.attempt,
	}))
	if err != nil {
		return routing.Decision{}, err
	}
	return r.CI.Routing.Route(ctx, r.owner, request)
}

// job records the latest event that GitHub would have sent by the end of the month.
func (r run) job(ctx context.Context, name, label string, queued time.Time, length time.Duration, conclusion string) error {
	queued = queued.Truncate(time.Second)
	started := queued.Add(r.around(6*time.Second, 0.4)).Truncate(time.Second)
	job := routing.JobEvent{
		ID:           r.Int64N(1 << 40),
		Attempt:      r.attempt,
		Commit:       fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, r.id)))[:40],
		Branch:       "main",
		Name:         name,
		WorkflowName: r.name,
		Labels:       []string{label},
		Stage:        routing.InProgress,
		RunnerName:   "runner",
		Created:      queued,
		Started:      started,
	}

	ended := started.Add(length).Truncate(time.Second)
	if !ended.After(r.end) {
		job.Stage = routing.Completed
		job.Completed = ended
		job.Conclusion = conclusion
	}
	return r.record(ctx, routing.Event{Job: &job, Delivery: &routing.Delivery{EventName: "workflow_job"}})
}

// recordRequested records the start of the run, which is how the path of a workflow that is not routed becomes known.
func (r run) recordRequested(ctx context.Context) error {
	run := routing.RunEvent{WorkflowPath: r.file}
	return r.record(ctx, routing.Event{Run: &run, Delivery: &routing.Delivery{EventName: "workflow_run"}})
}

// record stores an event of this run. The events carry a Delivery so that the pages show a working webhook.
func (r run) record(ctx context.Context, event routing.Event) error {
	event.Repository = r.repository
	event.Private = new(!r.public)
	event.RunID = r.id
	_, err := r.CI.Routing.Record(ctx, r.owner.Org.ID, event)
	return err
}
