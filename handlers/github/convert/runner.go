package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/rollout"
	"autopilot/handlers/github/convert/yamltext"
)

// runner is how a job takes its runs-on from the routing job.
type runner struct {
	// label is the runs-on that the job has today, which may hold expressions.
	label string
	// selector reads the job's choice from the routing job's output.
	selector string
	keys     []routedKey
	// labels is the keys' defaults, if the file spells them out.
	labels []string
}

// routedKey is an entry of the action's jobs and names.
type routedKey struct {
	jobname.Key
	// label is the key's default, which may hold expressions that the routing job can evaluate.
	label  string
	docker bool
	// shownAs is the display names of its jobs, as far as they are known.
	shownAs []string
}

// runnerOf returns how a job would be routed, or why it cannot be.
func runnerOf(j *job) (r runner, reason string) {
	label, reason := onlyLabel(j.get("runs-on"))
	if reason != "" {
		return r, reason
	}

	references := referencesUnder(j.get("runs-on"))
	switch {
	case slices.ContainsFunc(references, func(r reference) bool { return r.context == "needs" }):
		return r, "its runs-on comes from another job, which has not run when the runners are chosen"
	case slices.ContainsFunc(references, func(r reference) bool { return r.context == "matrix" }):
		r, reason = matrixRunner(j, label)
	case slices.ContainsFunc(references, differsByJob):
		return r, "its runs-on reads something that the routing job cannot"
	case isMovable(embedded.ReplaceAllString(label, "x")):
		r = singleRunner(j, label)
	default:
		return r, "its label has options, or names no particular machine, so it is never moved"
	}

	for i := range r.keys {
		r.keys[i].docker = needsDocker(j)
	}
	return r, reason
}

// onlyLabel returns the label of a runs-on that names exactly one, in any form.
func onlyLabel(runsOn *yaml.Node) (label, reason string) {
	if yamltext.Get(runsOn, "group") != nil {
		return "", "it runs in a runner group, which is never moved"
	}
	labels := yamltext.Items(cmp.Or(yamltext.Get(runsOn, "labels"), runsOn))
	if len(labels) > 1 {
		return "", "it runs on a list of labels, which is never moved"
	}
	if len(labels) == 0 || yamltext.Text(labels[0]) == "" {
		return "", "it has no runs-on"
	}
	return strings.Trim(yamltext.Text(labels[0]), whiteSpace), ""
}

func differsByJob(r reference) bool {
	return r.context != "inputs" && r.context != "vars" && (r.context != "github" || r.property == "" || r.property == "job")
}

func isMovable(label string) bool {
	return rollout.IsPlainLabel(label) && !strings.EqualFold(label, "self-hosted")
}

func singleRunner(j *job, label string) runner {
	key := routedKey{Key: jobname.Key{Name: j.key, DisplayName: j.displayName()}, label: label, shownAs: []string{cmp.Or(j.displayName(), j.key)}}
	r := runner{label: label, selector: "." + j.key, keys: []routedKey{key}}
	if !strings.Contains(label, openExpression) {
		r.labels = []string{label}
	}
	return r
}

// matrixRunner gives each of a matrix's labels a key. A leg finds its key by its label, so that after any change to the matrix
// it gets either the choice for that label or the label itself.
func matrixRunner(j *job, label string) (r runner, reason string) {
	var labels []string
	legsByLabel := map[string][]leg{}
	for _, l := range legsOf(j.get("strategy", "matrix")) {
		for _, value := range l.possibleValues(label) {
			name := strings.ToLower(value)
			if isMovable(value) && legsByLabel[name] == nil {
				labels = append(labels, value)
			}
			legsByLabel[name] = append(legsByLabel[name], l)
		}
	}
	if len(labels) == 0 {
		return r, "its runs-on comes from a matrix whose labels cannot be worked out from the file"
	}

	r = runner{label: label, labels: labels, selector: "[format('" + j.key + " ({0})', " + asCode(label) + ")]"}
	for _, value := range labels {
		legs := legsByLabel[strings.ToLower(value)]
		key := routedKey{Key: jobname.Key{Name: j.key + " (" + value + ")", DisplayName: j.commonName(legs, value)}, label: value}
		for _, l := range legs {
			key.shownAs = append(key.shownAs, strings.Join(j.nameParts(l), ""))
		}
		r.keys = append(r.keys, key)
	}
	return r, ""
}

// needsDocker reports whether GitHub's runner itself starts a container for the job.
func needsDocker(j *job) bool {
	return j.get("container") != nil || j.get("services") != nil || slices.ContainsFunc(j.steps(), func(step *yaml.Node) bool {
		return strings.HasPrefix(yamltext.Text(step, "uses"), "docker://")
	})
}

func choices(route string) string {
	return "fromJSON(needs." + route + ".outputs.runners || '{}')"
}

// routed returns the label's text, as the file has it, changed to prefer the routing job's choice.
func (r runner) routed(label, route string) string {
	choice := choices(route) + r.selector + " || "
	if isOneExpression(r.label) {
		return editCode(label, func(code string) string { return choice + code })
	}
	return strings.Replace(label, strings.Trim(label, whiteSpace), wrap(choice+asCode(r.label)), 1)
}

// routedRunsOn matches what routed returns. Its groups are the text up to the code, the fallback, and the text after the code.
func routedRunsOn(route string) *regexp.Regexp {
	selector := `(?:\.[\w-]+|\[format\(.*?\)\])`
	return looseSpaces(`(?s)^(\s*\$\{\{\s*)` + regexp.QuoteMeta(choices(route)) + selector + ` \|\| (.*?)(\s*\}\}\s*)$`)
}

// unrouted is the inverse of routed, for a text that pattern matches.
func unrouted(text string, pattern *regexp.Regexp) string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	if label, isString := unquote(match[2]); isString {
		return strings.Replace(text, strings.Trim(text, whiteSpace), label, 1)
	}
	return match[1] + match[2] + match[3]
}
