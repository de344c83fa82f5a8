package convert

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/handlers/github/convert/yamltext"
)

// A job's success() means that the run is not canceled and all of the job's ancestors succeeded, and its failure() that any of
// them failed. The routing job is a new ancestor, so each call is replaced by a guard that means what the call did before.
//
// A guard should also hold for a need that someone adds later. So a job that needs the routing job leaves the decision to GitHub's
// own function while that succeeds, and any other job reads all of its needs, whichever they are.

var statusCall = regexp.MustCompile(`(?i)\b(?:success|failure|always|cancelled)\s*\(\s*\)`)

// The guards of a job that does not need the routing job itself. Its needs are then exactly the jobs that matter.
const (
	needsSucceeded = "(success() || (!cancelled() && !contains(needs.*.result, 'failure') && " +
		"!contains(needs.*.result, 'cancelled') && !contains(needs.*.result, 'skipped')))"
	needsFailed = "(failure() && contains(needs.*.result, 'failure'))"
)

// condition is what a job's if says about the job's ancestors.
type condition struct {
	isSet bool
	// calls is the status functions that it calls, in lower case. With none, GitHub adds success().
	calls []string
	// isMixed means that there is text around its ${{ }}, which makes it a string, and so always true.
	isMixed bool
}

func conditionOf(node *yaml.Node) condition {
	text := yamltext.Text(node)
	c := condition{isSet: strings.Trim(text, whiteSpace) != ""}
	code := []string{text}
	if strings.Contains(text, openExpression) {
		code = expressionsIn(text)
		c.isMixed = !isOneExpression(text)
	}
	for _, expression := range code {
		c.calls = append(c.calls, domain.Map(statusCall.FindAllString(mask(expression), -1), functionName)...)
	}
	return c
}

func functionName(call string) string {
	return strings.ToLower(strings.TrimRight(call, "()"+whiteSpace))
}

// requiresSuccess reports whether the job is known to run only after all of its ancestors have succeeded.
func (c condition) requiresSuccess() bool {
	return len(c.calls) == 0
}

func (c condition) dependsOnAncestors() bool {
	return c.requiresSuccess() || slices.Contains(c.calls, "success") || slices.Contains(c.calls, "failure")
}

// witnesses returns the ancestors whose results tell whether all of a job's ancestors succeeded. A job that requires
// success vouches for its own.
func (j *job) witnesses() []*job {
	return reach(j.needs, func(ancestor *job) bool { return !ancestor.condition.requiresSuccess() })
}

// missingNeeds returns the ancestors that a job's guards read, and that it does not need directly. GitHub shows a job only the
// results of its own needs. Adding one that it already waits for delays nothing.
func (j *job) missingNeeds() []*job {
	var read []*job
	switch {
	case slices.Contains(j.condition.calls, "failure"):
		read = slices.Clone(j.ancestors)
	case j.condition.dependsOnAncestors():
		read = j.witnesses()
	}
	return slices.DeleteFunc(read, func(ancestor *job) bool { return slices.Contains(j.needs, ancestor) })
}

// guards is what stands for success() and failure() in one job's condition.
type guards struct {
	success, failure string
}

var indirectGuards = guards{success: needsSucceeded, failure: needsFailed}

// directGuards are those of a job that needs the routing job.
func directGuards(j *job, route string) guards {
	succeeded := []string{"needs." + route + ".result != 'success'", "!cancelled()"}
	for _, witness := range j.witnesses() {
		succeeded = append(succeeded, "needs."+witness.key+".result == 'success'")
	}
	failed := []string{"needs." + route + ".result == 'success'"}
	for _, ancestor := range j.ancestors {
		failed = append(failed, "needs."+ancestor.key+".result == 'failure'")
	}
	return guards{
		success: "(success() || (" + strings.Join(succeeded, " && ") + "))",
		failure: "(failure() && (" + strings.Join(failed, " || ") + "))",
	}
}

// alone returns the condition of a job that had none.
func (g guards) alone() string {
	return wrap(g.success[1 : len(g.success)-1])
}

// apply returns a condition's text with the guards in it.
func (g guards) apply(text string) string {
	return editCode(text, func(code string) string {
		if !statusCall.MatchString(mask(code)) {
			return g.success + " && (" + code + ")"
		}
		return replaceCode(code, statusCall, func(call string) string {
			switch functionName(call) {
			case "success":
				return g.success
			case "failure":
				return g.failure
			default:
				return call
			}
		})
	})
}

// unguarder takes guards out of conditions.
type unguarder struct {
	success, failure, leading *regexp.Regexp
}

func newUnguarder(route string) unguarder {
	needsRoute := `needs\.` + regexp.QuoteMeta(route) + `\.result`
	success := `(?:` + regexp.QuoteMeta(needsSucceeded) + `|` +
		`\(success\(\) \|\| \(` + needsRoute + ` != 'success' && !cancelled\(\)(?: && needs\.[\w-]+\.result == 'success')*\)\))`
	failure := regexp.QuoteMeta(needsFailed) + `|` +
		`\(failure\(\) && \(` + needsRoute + ` == 'success'(?: \|\| needs\.[\w-]+\.result == 'failure')*\)\)`
	return unguarder{success: looseSpaces(success), failure: looseSpaces(failure), leading: looseSpaces(`(?s)^` + success + ` && \((.*)\)$`)}
}

// isAlone reports whether a condition is a guard that was added to a job with none.
func (u unguarder) isAlone(text string) bool {
	code := "(" + asCode(text) + ")"
	return u.success.FindString(code) == code
}

// remove returns a condition's text without its guards.
func (u unguarder) remove(text string) string {
	return editCode(text, func(code string) string {
		match := u.leading.FindStringSubmatch(code)
		if match != nil && isBalanced(match[1]) && !statusCall.MatchString(mask(match[1])) {
			return match[1]
		}
		return u.failure.ReplaceAllString(u.success.ReplaceAllString(code, "success()"), "failure()")
	})
}

// isBalanced tells the inside of "(a || b)" from that of "(a) || (b)".
func isBalanced(code string) bool {
	depth := 0
	for _, r := range mask(code) {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth < 0 {
			return false
		}
	}
	return depth == 0
}
