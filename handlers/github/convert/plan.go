package convert

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/rollout"
	"autopilot/handlers/github/convert/yamltext"
)

const (
	// maxKeys is the most that one routing request holds.
	maxKeys = 500
	// maxJobsInputBytes keeps the action's jobs well under the 21,000 characters that GitHub allows a text with expressions.
	maxJobsInputBytes = 16_000
)

var routingAction = regexp.MustCompile(`(?i)/clients/action(?:@|$)`)

// plan is which of a workflow's jobs are routed.
type plan struct {
	*workflow
	options rollout.Options
	route   string // the routing job's key
	runners map[*job]runner
	reasons map[*job]string // of the jobs that are not routed
	// isRelease means that a routed job deploys or publishes.
	isRelease bool
}

func newPlan(w *workflow, options rollout.Options) *plan {
	p := &plan{workflow: w, options: options, route: w.unusedKey(), runners: map[*job]runner{}, reasons: map[*job]string{}}
	whole := w.obstacle()
	unguardable := map[*job]string{}
	for _, j := range w.jobs {
		unguardable[j] = w.obstacleToGuarding(j)
	}

	keys, bytes := 0, 0
	for _, j := range w.jobs {
		r, reason := p.consider(j, unguardable)
		if reason == "" {
			reason = whole
		}
		if reason == "" {
			keys += len(r.keys)
			bytes += len(strings.Join(domain.Map(r.keys, routedKey.jobsLine), "\n"))
		}

		switch {
		case reason != "":
			p.reasons[j] = reason
		case keys > maxKeys || bytes > maxJobsInputBytes:
			p.reasons[j] = "the routing job has no room for more jobs"
		default:
			p.runners[j] = r
			p.isRelease = p.isRelease || w.signOfDeploying(j) != ""
		}
	}
	return p
}

// consider returns how a job would be routed, or why it is left alone.
func (p *plan) consider(j *job, unguardable map[*job]string) (runner, string) {
	if j.get("uses") != nil {
		return runner{}, p.reasonOfCaller(j)
	}
	if sign := p.signOfDeploying(j); sign != "" && !p.options.IncludeDeploys {
		return runner{}, "it seems to deploy or publish (" + sign + ")"
	}

	r, reason := runnerOf(j)
	switch {
	case reason != "":
		return r, reason
	case j.get("snapshot") != nil:
		return r, "it builds an image for GitHub's own runners"
	case p.isShared(j):
		return r, reasonShared
	case unguardable[j] != "":
		return r, unguardable[j]
	case reads(j.node, "needs", p.route):
		return r, "it reads all of its needs, as needs.* and toJSON(needs) do, and would see the routing job among them"
	}

	for _, other := range p.jobs {
		if unguardable[other] != "" && slices.Contains(other.ancestors, j) {
			return r, fmt.Sprintf("%s waits for it, and could not be kept running as it does now: %s", other.key, unguardable[other])
		}
	}
	return r, ""
}

func (p *plan) reasonOfCaller(j *job) string {
	const reason = "it calls a reusable workflow, whose jobs are routed by converting that file"
	switch {
	case p.options.Keyless:
		return reason + ", and by giving this job the permission id-token: write"
	case j.text("secrets") == "inherit" || j.get("secrets", secretName) != nil:
		return reason
	default:
		return reason + ", and by passing it the secret " + secretName + " from here"
	}
}

const reasonShared = "it is shared with another job through an anchor"

// obstacleToGuarding returns why a job could not be given the routing job as an ancestor, or "".
func (w *workflow) obstacleToGuarding(j *job) string {
	condition := j.get("if")
	switch {
	case condition != nil && (condition.Kind != yaml.ScalarNode || strings.HasPrefix(w.Slice(w.SpanOf(condition)), "!")):
		return "its if is not text to YAML, so put it inside ${{ }}"
	case !j.condition.dependsOnAncestors():
		return ""
	case w.isShared(j):
		return reasonShared
	case j.condition.isMixed:
		return "its if has text or a line break outside ${{ }}, which makes it always true"
	}

	for _, ancestor := range j.missingNeeds() {
		if reads(j.node, "needs", ancestor.key) {
			return "it would have to need " + ancestor.key + ", which its expressions would notice; if that is fine, add " + ancestor.key + " to its needs"
		}
	}
	return ""
}

// isShared reports whether an edit to a job's entries would reach another job, or miss this one.
func (w *workflow) isShared(j *job) bool {
	_, isWrittenOut := w.Find(j.path())
	_, merges := w.Find(j.path() + "/" + yamltext.MergeKey)
	return !isWrittenOut || merges || j.node.Kind == yaml.AliasNode || len(w.aliases[j.node]) > 0
}

// obstacle returns why no job of the workflow can be routed, or "".
func (w *workflow) obstacle() string {
	switch {
	case slices.ContainsFunc(w.jobs, isRoutingJob):
		return "the workflow has a routing job that was added by hand"
	case w.isReusable() && !slices.ContainsFunc(w.jobs, (*job).runsAlways):
		return "all jobs of this reusable workflow can be skipped, and with a routing job its caller would see a success in place of that"
	case reads(yamltext.Get(w.Root, "on", "workflow_call"), "jobs", w.unusedKey()):
		return "the workflow's outputs read all of its jobs, and would see the routing job among them"
	default:
		return ""
	}
}

func isRoutingJob(j *job) bool {
	return slices.ContainsFunc(j.steps(), func(step *yaml.Node) bool {
		hasJobs := yamltext.Get(step, "with", "jobs") != nil || yamltext.Get(step, "with", "default") != nil
		return routingAction.MatchString(yamltext.Text(step, "uses")) || hasJobs && yamltext.Get(step, "with", "api-url") != nil
	})
}

// unusedKey returns a key for the routing job that no job has or is shown as, and that no expression reads.
func (w *workflow) unusedKey() string {
	references := referencesUnder(w.Root)
	for n := 0; ; n++ {
		key := fmt.Sprint("autopilot-route-", n)
		if n < 2 {
			key = []string{"route", "autopilot-route"}[n]
		}
		isShown := slices.ContainsFunc(w.jobs, func(j *job) bool { return jobname.Parse(j.displayName()).EndsIn(key) })
		if w.job(key) == nil && !isShown && !slices.Contains(references, reference{context: "needs", property: key}) {
			return key
		}
	}
}

func (p *plan) isRouted(j *job) bool {
	_, found := p.runners[j]
	return found
}

// isGuarded reports whether a job's condition must change.
func (p *plan) isGuarded(j *job) bool {
	return j.condition.dependsOnAncestors() && (p.isRouted(j) || slices.ContainsFunc(j.ancestors, p.isRouted))
}

// needsRoutingJob reports whether a job lists the routing job among its needs. One that keeps its runner does so only where its
// own needs do not speak for all of its ancestors, since a list of those would go out of date.
func (p *plan) needsRoutingJob(j *job) bool {
	looksPastNeeds := len(j.missingNeeds()) > 0 || slices.ContainsFunc(j.needs, func(need *job) bool { return !need.condition.requiresSuccess() })
	return p.isRouted(j) || p.isGuarded(j) && looksPastNeeds && !reads(j.node, "needs", p.route)
}

// keys returns the entries of the action's jobs and names.
func (p *plan) keys() []routedKey {
	var keys []routedKey
	for _, j := range p.jobs {
		keys = append(keys, p.runners[j].keys...)
	}
	return withoutMisleadingNames(keys, slices.DeleteFunc(slices.Clone(p.jobs), p.isRouted))
}
