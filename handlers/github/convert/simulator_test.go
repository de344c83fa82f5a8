package convert_test

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// simulated is a workflow as GitHub runs it.
type simulated map[string]*simulatedJob // by key, in lower case

type simulatedJob struct {
	fields map[string]any
	needs  []string
	runs   func(scope) bool
	// scripts are those of its steps, which show what it sees of its needs.
	scripts []expression
}

func simulate(t require.TestingT, text string) simulated {
	var file struct{ Jobs map[string]map[string]any }
	require.NoError(t, yaml.Unmarshal([]byte(text), &file))

	w := simulated{}
	for key, fields := range file.Jobs {
		job := &simulatedJob{fields: fields, runs: compileCondition(fields["if"])}
		for _, need := range asList(fields["needs"]) {
			job.needs = append(job.needs, strings.ToLower(asText(need)))
		}
		for _, step := range asList(fields["steps"]) {
			job.scripts = append(job.scripts, compileValue(asText(property(step, "run"))))
		}
		w[strings.ToLower(key)] = job
	}
	return w
}

func asList(value any) []any {
	if items, isList := value.([]any); isList || value == nil {
		return items
	}
	return []any{value}
}

// order returns the jobs' keys, each after those that it needs.
func (w simulated) order() (keys []string) {
	for len(keys) < len(w) {
		for _, key := range slices.Sorted(maps.Keys(w)) {
			isWaiting := slices.ContainsFunc(w[key].needs, func(need string) bool { return !slices.Contains(keys, need) })
			if !isWaiting && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func (w simulated) ancestors(key string) (ancestors []string) {
	for _, need := range w[key].needs {
		ancestors = append(append(ancestors, need), w.ancestors(need)...)
	}
	slices.Sort(ancestors)
	return slices.Compact(ancestors)
}

// moment is the state of a run when a job's turn comes.
type moment struct {
	results     map[string]string
	event       string
	isCancelled bool
	// failureOutlivesCancel chooses between the two readings of failure() in a canceled run, which GitHub does not document.
	failureOutlivesCancel bool
}

// behavior returns what a job does: "skipped", or the scripts that it runs.
func (w simulated) behavior(key string, at moment) string {
	needs := map[string]any{}
	for _, need := range w[key].needs {
		needs[need] = map[string]any{"result": at.results[need]}
	}
	succeeded := !at.isCancelled
	failed := false
	for _, ancestor := range w.ancestors(key) {
		succeeded = succeeded && at.results[ancestor] == "success"
		failed = failed || at.results[ancestor] == "failure" && (!at.isCancelled || at.failureOutlivesCancel)
	}

	s := scope{
		"needs": needs, "github": map[string]any{"event_name": at.event},
		"success()": succeeded, "failure()": failed, "cancelled()": at.isCancelled, "always()": true,
	}
	if !w[key].runs(s) {
		return "skipped"
	}
	behavior := "runs"
	for _, script := range w[key].scripts {
		behavior += "; " + asText(script(s))
	}
	return behavior
}

// eachMoment visits each job of a workflow with every combination of results that the jobs before it can have. A job that runs can
// succeed, fail or time out, and the run can be canceled before any job.
func (w simulated) eachMoment(visit func(key string, at moment)) {
	var walk func(keys []string, at moment)
	walk = func(keys []string, at moment) {
		if len(keys) == 0 {
			return
		}
		visit(keys[0], at)

		results := []string{"success", "failure", "cancelled"}
		if w.behavior(keys[0], at) == "skipped" {
			results = []string{"skipped"}
		}
		for _, result := range results {
			at.results[keys[0]] = result
			walk(keys[1:], at)
		}
		if !at.isCancelled {
			at.isCancelled = true
			walk(keys, at)
			at.failureOutlivesCancel = true
			walk(keys, at)
		}
	}
	for _, event := range []string{"push", "pull_request"} {
		walk(w.order(), moment{results: map[string]string{}, event: event})
	}
}
