package simulation_test

import (
	"math/rand/v2"
	"time"
)

// The shapes of a webhook's faults.
const (
	lostJobEvent     shape = "a lost queued or in_progress event"
	lostRunEvent     shape = "a lost workflow_run event"
	repeatedDelivery shape = "a repeated delivery"
	lateDelivery     shape = "a delivery that comes after later runs"
)

// delivery is one call of the webhook.
type delivery struct {
	event string
	body  object
	due   time.Time
}

// webhook carries deliveries to the server in a random order. It repeats some, and loses any but a job's completed event.
type webhook struct {
	losesRunEvents bool // all of them, as when the webhook is not subscribed to them
	delays         bool // some deliveries arrive after those of later runs

	server  *server
	covered coverage
	random  *rand.Rand
	pending []delivery
}

func (w *webhook) sendJobEvent(action string, e execution, at time.Time) {
	if action != "completed" && w.random.IntN(4) > 0 {
		w.covered[lostJobEvent] = true
		return
	}
	w.send(jobDelivery(action, e, at))
}

func (w *webhook) sendRunEvent(action string, attempt attemptID, at time.Time) {
	if w.losesRunEvents || w.random.IntN(3) == 0 {
		w.covered[lostRunEvent] = true
		return
	}
	w.send(runDelivery(action, attempt, at))
}

func (w *webhook) send(d delivery) {
	copies := 1
	if w.random.IntN(10) == 0 {
		w.covered[repeatedDelivery] = true
		copies = 2
	}

	for range copies {
		sent := d
		if w.delays && w.random.IntN(4) == 0 {
			w.covered[lateDelivery] = true
			sent.due = d.due.Add(time.Duration(w.random.IntN(8*60)) * time.Minute)
		}
		w.pending = append(w.pending, sent)
	}
}

func (w *webhook) deliverDue(now time.Time) {
	w.deliverIf(func(d delivery) bool { return !d.due.After(now) })
}

func (w *webhook) deliverAll() {
	w.deliverIf(func(delivery) bool { return true })
}

func (w *webhook) deliverIf(ready func(delivery) bool) {
	var waiting []delivery
	for _, i := range w.random.Perm(len(w.pending)) {
		if ready(w.pending[i]) {
			w.server.receive(w.pending[i])
		} else {
			waiting = append(waiting, w.pending[i])
		}
	}
	w.pending = waiting
}

func newDelivery(event, action string, subject object, due time.Time) delivery {
	return delivery{event: event, due: due, body: object{
		"action":     action,
		event:        subject,
		"repository": object{"id": repositoryID, "full_name": repository, "private": true},
	}}
}

func runDelivery(action string, attempt attemptID, at time.Time) delivery {
	run := object{"id": attempt.runID, "run_attempt": attempt.number, "name": workflowName, "path": workflowPath}
	return newDelivery("workflow_run", action, run, at)
}

// jobDelivery tells only what was known at the time. It has neither the workflow's path nor the job's key.
func jobDelivery(action string, e execution, at time.Time) delivery {
	job := object{
		"id":                e.id,
		"run_id":            e.attempt.runID,
		"run_attempt":       e.attempt.number,
		"workflow_name":     workflowName,
		"name":              e.leg.name,
		"labels":            []string{},
		"status":            action,
		"conclusion":        nil,
		"created_at":        e.created,
		"started_at":        e.created,
		"completed_at":      nil,
		"runner_name":       nil,
		"runner_group_name": nil,
	}
	if e.label != "" {
		job["labels"] = []string{e.label}
	}
	if action != "queued" && e.runnerName != "" {
		job["started_at"] = e.started
		job["runner_name"] = e.runnerName
		job["runner_group_name"] = "Default"
		if providerOf(e.label) == "github" {
			job["runner_group_name"] = "GitHub Actions"
		}
	}
	if action == "completed" {
		job["conclusion"] = e.conclusion
		job["completed_at"] = e.completed
	}
	return newDelivery("workflow_job", action, job, at)
}
