package simulation_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"
)

const (
	repository   = "acme/api"
	repositoryID = 4242
	workflowName = "CI"
	workflowPath = ".github/workflows/ci.yml"

	// Every job waits equally long, so that no runner is chosen or avoided for its queue.
	queueTime = 3 * time.Second
)

// GitHub's conclusions. It reports a job that passed its timeout as canceled.
const (
	success  = "success"
	failure  = "failure"
	canceled = "cancelled"
	skipped  = "skipped"
)

var startOfTime = time.Date(2026, time.December, 7, 9, 0, 0, 0, time.UTC)

// execution is one job as GitHub reports it, with the truth about it.
type execution struct {
	id         int64
	attempt    attemptID
	job        *job // nil for the routing job
	leg        leg
	label      string
	runnerName string // empty if it never had a runner
	conclusion string

	inRoutedRun bool

	created, started, completed time.Time
}

type attemptID struct {
	runID  int64
	number int
}

func (e execution) runTime() time.Duration {
	return e.completed.Sub(e.started)
}

// row returns the job's row in by_job. Where names holds an expression, the jobs that it matches are listed under their key.
func (e execution) row() string {
	if e.inRoutedRun && e.job != nil && e.job.key != nil && strings.Contains(e.job.key.declaredName, "${{") {
		return e.job.key.name
	}
	return e.leg.row
}

func (e execution) moved() bool {
	return e.job != nil && e.job.key != nil && e.label != e.job.key.defaultLabel
}

// behavior says how long a leg would run on its runner, and how it would end, if nothing canceled it.
type behavior func(e execution) (runTime time.Duration, conclusion string)

// simulator plays GitHub for one workflow. A test sets the workflow and its behavior, and then calls run.
type simulator struct {
	workflow   *workflow
	behavior   behavior
	onDecision func(runners map[string]string)

	t       *rapid.T
	server  *server
	webhook *webhook
	covered coverage
	random  *rand.Rand // for the choices that depend on the server's answers, which rapid could not shrink
	now     time.Time
	lastID  int64
	ran     ledger
}

func newSimulator(t *rapid.T, server *server, covered coverage) *simulator {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	return &simulator{
		onDecision: func(map[string]string) {},
		t:          t,
		server:     server,
		webhook:    &webhook{server: server, covered: covered, random: random},
		covered:    covered,
		random:     random,
		now:        startOfTime,
		lastID:     1 << 33,
	}
}

func (s *simulator) useWorkflow(w *workflow) {
	s.workflow = w
	for _, shape := range w.shapes {
		s.covered[shape] = true
	}
	s.t.Log("inputs:", w.routingInputs())
}

func (s *simulator) nextID() int64 {
	s.lastID++
	return s.lastID
}

// advanceTo moves the clock, and delivers what is due by then.
func (s *simulator) advanceTo(now time.Time) {
	s.now = now
	s.server.SetNow(now)
	s.webhook.deliverDue(now)
}

// finishDeliveries moves the clock past every run, and delivers whatever has not been lost.
func (s *simulator) finishDeliveries() {
	s.advanceTo(s.now.Add(2 * time.Hour))
	s.webhook.deliverAll()
}

// attempt is one attempt of a run.
type attempt struct {
	attemptID
	plan    attemptPlan
	runners map[string]string // the routing job's output
	jobs    []execution
}

// run plays each attempt in turn. It returns when the last one ends, and leaves the clock where that one's jobs were queued.
func (s *simulator) run(plan runPlan) (end time.Time) {
	runID := s.nextID()
	var previous *attempt
	for i, attemptPlan := range plan {
		if previous != nil {
			// GitHub offers to re-run the failed jobs only when there are some.
			if attemptPlan.onlyFailedJobs && !slices.ContainsFunc(previous.jobs, needsRerun) {
				break
			}
			s.advanceTo(end.Add(time.Minute))
		}

		current := &attempt{attemptID: attemptID{runID: runID, number: i + 1}, plan: attemptPlan}
		s.webhook.sendRunEvent("requested", current.attemptID, s.now)
		if attemptPlan.onlyFailedJobs {
			s.rerunFailedJobs(current, previous)
		} else {
			s.runAllJobs(current)
		}
		end = s.endAttempt(current)
		previous = current
	}
	return end
}

func needsRerun(e execution) bool {
	return e.conclusion == failure || e.conclusion == canceled
}

func (s *simulator) runAllJobs(a *attempt) {
	if a.number > 1 {
		s.covered[rerunOfAllJobs] = true
	}
	if a.plan.unrouted {
		s.covered[unroutedRun] = true
	} else {
		s.runRoutingJob(a)
	}
	if a.plan.canceledEarly {
		s.covered[canceledEarly] = true
		return
	}

	var skippedNames []string
	for _, j := range s.workflow.jobs {
		switch {
		case !slices.Contains(a.plan.skipped, j):
			s.runLegs(a, j, j.legs)
		case !slices.Contains(skippedNames, j.skippedName):
			skippedNames = append(skippedNames, j.skippedName)
			s.skipJob(a, j)
		}
	}
}

// rerunFailedJobs keeps the routing job's old output. GitHub reports the jobs that it does not run again under new ids, with
// their old start and end.
func (s *simulator) rerunFailedJobs(a, previous *attempt) {
	s.covered[rerunOfFailedJobs] = true
	a.runners = previous.runners

	legs := map[*job][]leg{}
	for _, e := range previous.jobs {
		if needsRerun(e) {
			legs[e.job] = append(legs[e.job], e.leg)
			continue
		}
		e.id = s.nextID()
		e.attempt = a.attemptID
		e.created = s.now
		s.webhook.sendJobEvent("completed", e, s.now)
	}
	for _, j := range s.workflow.jobs {
		s.runLegs(a, j, legs[j])
	}
}

// queue returns a job that is created now, and that a runner takes after the usual wait.
func (s *simulator) queue(a *attempt, j *job, l leg, label string) execution {
	id := s.nextID()
	return execution{
		id:          id,
		inRoutedRun: !a.plan.unrouted,
		attempt:     a.attemptID,
		job:         j,
		leg:         l,
		label:       label,
		runnerName:  fmt.Sprint("runner ", id),
		created:     s.now,
		started:     s.now.Add(queueTime),
	}
}

func (s *simulator) runRoutingJob(a *attempt) {
	name := s.workflow.routingJobName
	e := s.queue(a, nil, leg{name: name, row: name}, "ubuntu-slim")
	e.completed = e.started.Add(6 * time.Second)
	e.conclusion = success
	s.record(a, e)

	s.advanceTo(e.started.Add(2 * time.Second))
	request := object{
		"repository":    repository,
		"repository_id": repositoryID,
		"private":       true,
		"workflow":      workflowName,
		"workflow_path": workflowPath,
		"run_id":        a.runID,
		"run_attempt":   a.number,
		"route_job":     "route",
		"runner_name":   e.runnerName,
	}
	maps.Copy(request, s.workflow.routingInputs())
	a.runners = s.server.route(request)
	s.t.Log("decision:", a.runners)
	s.onDecision(a.runners)

	if a.plan.actionTimesOut {
		s.covered[actionTimeout] = true
		a.runners = nil
	}
	s.advanceTo(e.completed)
}

// labelOf evaluates the job's runs-on.
func (a *attempt) labelOf(j *job) string {
	switch {
	case j.key == nil:
		return j.label
	case a.runners == nil:
		return j.key.defaultLabel
	default:
		return a.runners[j.key.name]
	}
}

// skipJob reports a job that has no labels or its default's, and that may end before it starts.
func (s *simulator) skipJob(a *attempt, j *job) {
	s.covered[skippedJob] = true
	e := s.queue(a, j, leg{name: j.skippedName}, "")
	if j.key != nil && s.random.IntN(2) == 0 {
		e.label = j.key.defaultLabel
	}
	e.runnerName = ""
	e.conclusion = skipped
	e.started = s.now
	e.completed = s.now.Add(-time.Duration(s.random.IntN(2)) * time.Second)
	s.record(a, e)
}

func (s *simulator) runLegs(a *attempt, j *job, legs []leg) {
	var executions []execution
	var firstFailure time.Time
	for _, l := range legs {
		e := s.queue(a, j, l, a.labelOf(j))
		runTime, conclusion := s.behavior(e)
		e.completed = e.started.Add(runTime)
		e.conclusion = conclusion
		if a.plan.cancelAfter > 0 {
			s.cancel(&e, s.now.Add(a.plan.cancelAfter))
		}
		if e.conclusion == failure && (firstFailure.IsZero() || e.completed.Before(firstFailure)) {
			firstFailure = e.completed
		}
		executions = append(executions, e)
	}

	for _, e := range executions {
		outlivesFailure := !firstFailure.IsZero() && e.completed.After(firstFailure)
		if outlivesFailure && j.failFast {
			s.covered[canceledByFailure] = true
			s.cancel(&e, firstFailure)
		} else if outlivesFailure {
			s.covered[finishedByItself] = true
		}
		s.record(a, e)
	}
}

// cancel ends a job at a time, unless it has ended by then.
func (s *simulator) cancel(e *execution, at time.Time) {
	if !e.completed.After(at) {
		return
	}
	e.completed = at
	e.conclusion = canceled

	if at.After(e.started) {
		s.covered[canceledOnRunner] = true
		return
	}
	s.covered[canceledInQueue] = true
	e.started = e.created
	e.runnerName = ""
}

// record adds a job to its attempt and to the truth, and sends its events.
func (s *simulator) record(a *attempt, e execution) {
	s.t.Logf("run %d.%d: %q on %q at %s for %s: %s",
		a.runID%1000, a.number, e.leg.name, e.label, e.started.Format(time.TimeOnly), e.runTime(), e.conclusion)
	a.jobs = append(a.jobs, e)

	if e.conclusion != skipped {
		s.webhook.sendJobEvent("queued", e, e.created)
	}
	if e.runnerName != "" {
		s.ran = append(s.ran, e)
		s.webhook.sendJobEvent("in_progress", e, e.started)
	}
	s.webhook.sendJobEvent("completed", e, e.completed)
}

func (s *simulator) endAttempt(a *attempt) time.Time {
	end := s.now
	for _, e := range a.jobs {
		if e.completed.After(end) {
			end = e.completed
		}
	}

	if a.plan.canceledEarly {
		// Nothing else says that the jobs will never come, so this delivery must not be lost.
		s.webhook.send(runDelivery("completed", a.attemptID, end))
	} else {
		s.webhook.sendRunEvent("completed", a.attemptID, end)
	}
	return end
}
