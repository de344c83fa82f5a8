package simulation_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The shapes of a fault, and of what routing does about it.
const (
	breaks shape = "a job that fails when it is moved"
	hangs  shape = "a job that times out when it is moved"
	slows  shape = "a job that is slower when it is moved"

	flakyJob          shape = "a healthy job whose legs all fail in one run"
	ambiguousFault    shape = "a faulty job that fits several keys"
	secondProvider    shape = "a faulty job on a second provider"
	backWithNoHistory shape = "a failing job that goes back with no result on its default"
	weeklyTrial       shape = "a slow provider that is tried again after a week"
)

// The limits that the docs state, in runs.
const (
	failuresOnFirstProvider   = 3
	failuresOnFurtherProvider = 1
	slowRunsOnEachProvider    = 4
)

// fault is what moving does to one key's jobs.
type fault struct {
	kind       shape
	job        *job
	leg        leg  // the one that fails or hangs; a slow provider is slow for all of the key's jobs
	everywhere bool // or only on Ubicloud
}

func drawFault(t *rapid.T, w *workflow) fault {
	routed := slices.DeleteFunc(slices.Clone(w.jobs), func(j *job) bool { return j.key == nil })

	// Few jobs fit several keys, so they are chosen more often than their share.
	ambiguous := slices.DeleteFunc(slices.Clone(routed), func(j *job) bool { return len(w.possibleKeys(j)) == 1 })
	if len(ambiguous) > 0 && rapid.Bool().Draw(t, "an ambiguous job is faulty") {
		routed = ambiguous
	}

	j := routed[rapid.IntRange(0, len(routed)-1).Draw(t, "faulty job")]
	return fault{
		kind:       rapid.SampledFrom([]shape{breaks, slows, hangs}).Draw(t, "fault"),
		job:        j,
		leg:        j.legs[rapid.IntRange(0, len(j.legs)-1).Draw(t, "faulty leg")],
		everywhere: rapid.Bool().Draw(t, "on every provider"),
	}
}

func (f fault) appliesOn(provider string) bool {
	return provider == "ubicloud" || f.everywhere && provider != "github"
}

func (f fault) strikes(e execution) bool {
	return e.moved() && f.appliesOn(providerOf(e.label)) && e.job.key == f.job.key && (f.kind == slows || e.leg == f.leg)
}

// safetyCase is a workflow with one fault. Its other jobs take the same time on every runner.
type safetyCase struct {
	*simulator
	fault    fault
	flakyRun int // the number of the routed run in whose first attempt the other jobs fail
	runs     int
	weeks    int // how many have passed
}

func TestAJobThatAMoveHarmsGoesBackAndNoOtherDoes(t *testing.T) {
	wanted := []shape{breaks, hangs, slows, flakyJob, ambiguousFault, secondProvider, backWithNoHistory, weeklyTrial}
	check(t, wanted, func(t *rapid.T, s *simulator) {
		s.useWorkflow(drawWorkflow(t, workflowOptions{defaults: []string{"ubuntu-24.04", "ubuntu-22.04"}}))
		s.server.connect("ubicloud")
		if rapid.Bool().Draw(t, "Blacksmith is connected") {
			s.server.connect("blacksmith")
		}
		s.webhook.losesRunEvents = rapid.Bool().Draw(t, "no workflow_run events")

		c := &safetyCase{simulator: s, fault: drawFault(t, s.workflow), flakyRun: rapid.IntRange(1, 12).Draw(t, "flaky run")}
		s.behavior = c.behave
		s.onDecision = c.checkDecision
		t.Logf("fault: %s, %q, on every provider: %t", c.fault.kind, c.fault.leg.name, c.fault.everywhere)

		// Only a success on the default can show that a job is slow, or that a cancellation is a timeout.
		history := rapid.IntRange(1, 3).Draw(t, "earlier runs")
		if c.fault.kind == breaks && rapid.Bool().Draw(t, "no earlier runs") {
			history = 0
		}
		for range history {
			s.advanceTo(s.run(runPlan{{unrouted: true}}).Add(time.Minute))
		}

		c.playRuns(9)
		if c.fault.kind == slows {
			s.advanceTo(s.now.Add(7 * 24 * time.Hour))
			c.weeks++
			c.playRuns(3)
		}
	})
}

func (c *safetyCase) playRuns(n int) {
	for range n {
		c.runs++
		c.advanceTo(c.run(drawRunPlan(c.t, c.workflow)).Add(time.Minute))
	}
}

func (c *safetyCase) behave(e execution) (time.Duration, string) {
	// Legs that are cut to one name share a median, against which a timeout can be judged only if they take equally long.
	first := slices.IndexFunc(e.job.legs, func(l leg) bool { return l.name == e.leg.name })
	usual := e.job.legs[first].runTime

	switch {
	case c.fault.strikes(e) && c.fault.kind == breaks:
		return usual / 2, failure
	case c.fault.strikes(e) && c.fault.kind == hangs:
		return 3 * usual, canceled
	case c.fault.strikes(e):
		return usual * 13 / 10, success
	case c.runs == c.flakyRun && e.attempt.number == 1 && e.moved() && !c.mayGoBack(e.job.key):
		c.covered[flakyJob] = true
		return usual, failure
	default:
		return usual, success
	}
}

// mayGoBack reports whether the key is the faulty job's, or cannot be told from it.
func (c *safetyCase) mayGoBack(k *key) bool {
	return slices.ContainsFunc(c.workflow.jobs, func(j *job) bool {
		isFaulty := j == c.fault.job || c.fault.kind == slows && j.key == c.fault.job.key
		return isFaulty && slices.Contains(c.workflow.possibleKeys(j), k)
	})
}

// checkDecision holds a decision against what has happened so far, all of which the server has been told.
func (c *safetyCase) checkDecision(runners map[string]string) {
	for _, k := range c.workflow.keys {
		if !c.mayGoBack(k) && c.countSuspectRuns(k) < failuresOnFirstProvider {
			require.Equal(c.t, "ubicloud", providerOf(runners[k.name]), "%s is healthy, and Ubicloud is the cheapest", k.name)
		}
	}

	provider := providerOf(runners[c.fault.job.key.name])
	if provider != "ubicloud" {
		c.noteMoveBack()
	}
	if provider == "blacksmith" && c.fault.everywhere {
		c.covered[secondProvider] = true
	}

	if c.fault.kind == slows {
		c.checkSlowJob(provider)
	} else {
		c.checkFailingJob(provider)
	}
}

func (c *safetyCase) noteMoveBack() {
	c.covered[c.fault.kind] = true
	if len(c.workflow.possibleKeys(c.fault.job)) > 1 {
		c.covered[ambiguousFault] = true
	}
	ranOnDefault := slices.ContainsFunc(c.ran, func(e execution) bool { return e.job == c.fault.job && !e.moved() })
	if !ranOnDefault {
		c.covered[backWithNoHistory] = true
	}
}

func (c *safetyCase) checkFailingJob(provider string) {
	failed := func(e execution) bool { return e.conclusion == failure || c.ran.timedOut(e) }

	switch provider {
	case "ubicloud":
		require.Less(c.t, c.countRuns(provider, failed), failuresOnFirstProvider, "the failing job was sent to Ubicloud again")
	case "blacksmith":
		require.Less(c.t, c.countRuns(provider, failed), failuresOnFurtherProvider, "the failing job was sent to Blacksmith again")
		fallthrough
	default:
		require.GreaterOrEqual(c.t, c.countSuspectRuns(c.fault.job.key), failuresOnFirstProvider, "the job left Ubicloud too soon")
	}
}

func (c *safetyCase) checkSlowJob(provider string) {
	if !c.fault.appliesOn(provider) {
		return
	}
	if c.weeks > 0 {
		c.covered[weeklyTrial] = true
	}

	finished := c.countRuns(provider, func(e execution) bool { return e.conclusion == success })
	require.Less(c.t, finished, slowRunsOnEachProvider+c.weeks, "the slow job was sent to %s again", provider)
}

// countRuns counts the attempts in which the fault struck the faulty leg on a provider, with a given outcome.
func (c *safetyCase) countRuns(provider string, hasOutcome func(execution) bool) int {
	attempts := map[attemptID]bool{}
	for _, e := range c.ran {
		if e.leg == c.fault.leg && c.fault.strikes(e) && providerOf(e.label) == provider && hasOutcome(e) {
			attempts[e.attempt] = true
		}
	}
	return len(attempts)
}

// countSuspectRuns counts the attempts that can be held against Ubicloud for a key. Besides failures and timeouts, those
// include any cancellation of a job that has never passed, since nothing shows that it was not a timeout.
func (c *safetyCase) countSuspectRuns(k *key) int {
	hasPassed := map[string]bool{}
	for _, e := range c.ran {
		hasPassed[e.leg.name] = hasPassed[e.leg.name] || e.conclusion == success
	}

	attempts := map[attemptID]bool{}
	for _, e := range c.ran {
		if !e.moved() || providerOf(e.label) != "ubicloud" || !slices.Contains(c.workflow.possibleKeys(e.job), k) {
			continue
		}
		if e.conclusion == failure || c.ran.timedOut(e) || !hasPassed[e.leg.name] {
			attempts[e.attempt] = true
		}
	}
	return len(attempts)
}
