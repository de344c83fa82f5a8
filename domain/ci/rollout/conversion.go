// Package rollout gets workflows routed: it says what a conversion of a workflow's file is asked for and what came of it,
// and proposes one as a pull request. The file's format is GitHub's, so an adapter does the editing.
package rollout

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/opportunities"
)

// These keep an option from being read as YAML or as an expression, once it is in a workflow.
var (
	plainURL        = regexp.MustCompile(`^[\w.:/~%\[\]-]+$`)
	actionReference = regexp.MustCompile(`^\w[\w.-]*(/[\w.-]+)+@\w[\w./+-]*$`)
	plainLabel      = regexp.MustCompile(`^\w[\w.-]*$`)
)

// pageOrRoute matches a path that was copied from the browser or the API's docs. A server's own may have /autopilot in it too.
var pageOrRoute = regexp.MustCompile(`(/autopilot/(overview|sandboxes|ci|budgets|billing|alerts)|/api/v1)(/|$)`)

// DefaultRunsOn is the cheapest runner for a routing job.
const DefaultRunsOn = opportunities.RoutingLabel

const maxOptionBytes = 300

// Options say how workflows are converted.
type Options struct {
	APIURL string `json:"-"`
	// Action is the action's address, as a step's uses has it.
	Action string `json:"action"`
	// RunsOn is the runner of the routing job.
	RunsOn string `json:"runs_on"`
	// Keyless proves a run's repository with GitHub's token, in place of a secret.
	Keyless bool `json:"keyless"`
	// IncludeDeploys also routes the jobs that deploy or publish.
	IncludeDeploys bool `json:"include_deploys"`
}

// Parse returns the options as they are written into a workflow, or an error that names each bad one.
func (o Options) Parse() (Options, error) {
	o.APIURL = strings.TrimRight(strings.TrimSpace(o.APIURL), "/")
	o.Action = strings.TrimSpace(o.Action)
	o.RunsOn = cmp.Or(strings.TrimSpace(o.RunsOn), DefaultRunsOn)

	var problems domain.FieldErrors
	fits := func(pattern *regexp.Regexp, text string) bool {
		return len(text) <= maxOptionBytes && pattern.MatchString(text)
	}
	if u, err := url.Parse(o.APIURL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || !fits(plainURL, o.APIURL) {
		problems.Add("api_url", "must be the server's address, such as https://autopilot.example.com")
	}
	if !fits(actionReference, o.Action) {
		problems.Add("action", "must be the action's folder and a version, such as acme/autopilot/clients/action@main")
	}
	if !fits(plainLabel, o.RunsOn) {
		problems.Add("runs_on", "must be one runner label, such as %s", DefaultRunsOn)
	}
	return o, problems.Err()
}

// Doubts returns what looks like a slip in valid options, with which every run would keep its runners.
func (o Options) Doubts() (doubts []string) {
	switch {
	case strings.HasPrefix(o.Action, "OWNER/"):
		doubts = append(doubts, "The action starts with OWNER, which stands for the account that holds your copy of AutoPilot.")
	case !strings.Contains(o.Action, "/clients/action@"):
		doubts = append(doubts, "The action is in the folder clients/action of AutoPilot's repository, which its address does not name.")
	}
	if u, err := url.Parse(o.APIURL); err == nil && pageOrRoute.MatchString(u.Path) {
		doubts = append(doubts, "The server's address looks like that of a page or a route. Give only its start, such as https://autopilot.example.com.")
	}
	return doubts
}

// IsPlainLabel reports whether a label has no options, spaces or other marks.
func IsPlainLabel(label string) bool {
	return plainLabel.MatchString(label)
}

// Conversion is a workflow's file after it was converted, or after that was undone.
type Conversion struct {
	Text string // the same as before if nothing changed
	Jobs []Job  // in the file's order, without the routing job
	// Notes are what the file's owner should know of the change.
	Notes []string
}

// Job is what a conversion did with one job.
type Job struct {
	Key  string
	Line int // in the file as it was
	// Reason is why the job keeps its runner. It is empty if the job is routed.
	Reason string
	// Guarded means that a job which keeps its runner had its condition rewritten, so that it still runs if the routing job fails.
	Guarded bool
	// DisplayName is what GitHub shows it as, with * for what varies, or empty if that is its key.
	DisplayName string
	// Labels are the defaults that are routed, or nil if only a run can tell them.
	Labels []string
}

// Explanation returns the Reason, and says so if the job's text changes all the same.
func (j Job) Explanation() string {
	if j.Guarded {
		return j.Reason + "; its condition is rewritten, so that a failed routing job cannot change whether it runs"
	}
	return j.Reason
}

// Routed returns how many jobs take their runner from AutoPilot.
func (c Conversion) Routed() (count int) {
	for _, job := range c.Jobs {
		if job.Reason == "" {
			count++
		}
	}
	return count
}
