package demo

import (
	"cmp"
	"context"
	"strings"
	"time"

	"autopilot/domain/ci"
)

// speeds scales a job's run time on each provider, by the first word of its labels. They are made up, like all the activity.
var speeds = map[string]float64{"ubicloud": 0.95, "blacksmith": 0.85, "depot": 0.9}

// run is one run of a workflow, as GitHub would act it out.
type run struct {
	*stage
	workflow
	id int64
}

func (s *stage) workflowRun(ctx context.Context, w workflow, at time.Time, routed bool) error {
	r := run{stage: s, workflow: w, id: at.Unix()}
	s.setClock(at)
	runners := map[string]string{}
	if routed {
		decision, err := r.askAutoPilot(ctx)
		if err != nil {
			return err
		}
		for _, placed := range decision.Jobs {
			runners[placed.Name] = placed.Runner
		}
		err = r.job(ctx, "route", "ubuntu-slim", at, s.around(4*time.Second, 0.2), true)
		if err != nil {
			return err
		}
	} else if err := r.deliver(ctx, "workflow_run", "requested", object{"id": r.id, "path": w.file}); err != nil {
		return err
	}

	for _, j := range w.jobs {
		label := cmp.Or(runners[j.name], j.label)
		provider, _, _ := strings.Cut(label, "-")
		for _, name := range j.names() {
			length := s.around(time.Duration(float64(j.run)*cmp.Or(speeds[provider], 1)), 0.08)
			if err := r.job(ctx, name, label, at.Add(10*time.Second), length, provider != j.failsOn && s.IntN(25) > 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j job) names() (names []string) {
	if j.matrix == nil {
		return []string{j.name}
	}
	for _, leg := range j.matrix {
		names = append(names, j.name+" ("+leg+")")
	}
	return names
}

func (r run) askAutoPilot(ctx context.Context) (ci.Decision, error) {
	jobs := object{}
	for _, j := range r.jobs {
		jobs[j.name] = j.label
	}
	request, err := ci.ParseRequest(asJSON(object{
		"repository": r.repository, "workflow_path": r.file, "workflow": r.name, "run_id": r.id, "route_job": "route", "event": "push",
		"default": r.jobs[0].label, "jobs": jobs, "policy": r.policy, "private": !r.public,
	}))
	if err != nil {
		return ci.Decision{}, err
	}
	return r.CI.Route(ctx, r.owner, request)
}

// job sends the latest report that GitHub would have sent by the end of the month.
func (r run) job(ctx context.Context, name, label string, queued time.Time, length time.Duration, passes bool) error {
	queued = queued.Truncate(time.Second)
	started := queued.Add(r.around(6*time.Second, 0.4)).Truncate(time.Second)
	report := object{
		"id": r.Int64N(1 << 40), "run_id": r.id, "run_attempt": 1, "name": name, "workflow_name": r.name, "labels": []string{label},
		"created_at": queued, "started_at": started, "runner_name": "runner", "conclusion": "failure",
	}
	ended := started.Add(length).Truncate(time.Second)
	if ended.After(r.end) {
		return r.deliver(ctx, "workflow_job", "in_progress", report)
	}
	report["completed_at"] = ended
	if passes {
		report["conclusion"] = "success"
	}
	return r.deliver(ctx, "workflow_job", "completed", report)
}

func (r run) deliver(ctx context.Context, event, action string, subject object) error {
	body := asJSON(object{"action": action, event: subject, "repository": object{"full_name": r.repository, "private": !r.public}})
	_, err := r.CI.Receive(ctx, r.owner.Org.ID, event, ci.Sign(r.secret, body), func() ([]byte, error) { return body, nil })
	return err
}
