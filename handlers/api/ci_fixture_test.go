package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/handlers/github"
)

const (
	ciRoutePath     = "/api/v1/tenant/ci/route"
	previewPath     = "/api/v1/tenant/ci/autopilot/preview"
	ciSettingsPath  = "/api/v1/tenant/ci/autopilot/settings"
	levelsPath      = "/api/v1/tenant/ci/autopilot/levels"
	changesPath     = "/api/v1/tenant/ci/autopilot/changes"
	labelsPath      = "/api/v1/tenant/ci/autopilot/labels"
	ownRunnersPath  = "/api/v1/tenant/ci/autopilot/own-runners"
	providersPath   = "/api/v1/tenant/ci/autopilot/providers"
	suggestionsPath = "/api/v1/tenant/ci/autopilot/suggestions"
	githubPath      = "/api/v1/tenant/ci/autopilot/github"
	decisionsPath   = "/api/v1/tenant/ci/autopilot/decisions"
	ciReportPath    = "/api/v1/tenant/ci/autopilot/report"

	webhookSecret = "It's a Secret to Everybody"
	workflowPath  = ".github/workflows/ci.yml"
	atWorkflow    = "?repository=acme/api&workflow_path=" + workflowPath
)

// Three runners of one image and size, and their price a minute.
const (
	hosted     = "ubuntu-24.04"                    // $0.006
	blacksmith = "blacksmith-2vcpu-ubuntu-2404"    // $0.004
	ubicloud   = "ubicloud-standard-2-ubuntu-2404" // $0.00125
)

// ciServer is a server whose clock starts at noon, as seen by one organization that has set up its webhook.
type ciServer struct {
	*apptest.Server
	t          testing.TB
	key, admin *apptest.Client
	hookPath   string
	now        *time.Time
	lastID     *int64
}

func newCIServer(t testing.TB, database *db.DB, connected ...string) ciServer {
	s := ciServer{Server: apptest.At(t, database, noon), t: t, now: new(noon), lastID: new(int64(1 << 33))}
	return s.forOrg(apptest.Org, connected...)
}

// onEachCIServer runs test on a new server over SQLite, and on another over PostgreSQL.
func onEachCIServer(t *testing.T, test func(t *testing.T, s ciServer)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, newCIServer(t, database)) })
}

// forOrg returns the same server as seen by another organization.
func (s ciServer) forOrg(org string, connected ...string) ciServer {
	s.key = s.KeyIn(org)
	s.admin = s.SignedInTo(org, account.Owner)
	s.hookPath = s.admin.Put(githubPath, fields{"secret": webhookSecret}).Data()["webhook_url"].(string)[len(s.URL):]
	s.connect(connected...)
	return s
}

func (s ciServer) connect(providers ...string) {
	s.t.Helper()
	for _, provider := range providers {
		s.setProvider(provider, "connected", true)
	}
}

func (s ciServer) advanceClock(d time.Duration) {
	*s.now = s.now.Add(d)
	s.SetNow(*s.now)
}

func (s ciServer) nextID() int64 {
	*s.lastID++
	return *s.lastID
}

// configure and setProvider take names and values in pairs.

func (s ciServer) configure(settings ...any) {
	s.t.Helper()
	s.admin.Put(ciSettingsPath, fields{}.with(settings...)).Data()
}

func (s ciServer) setProvider(name string, settings ...any) {
	s.t.Helper()
	s.admin.Put(providersPath, fields{"provider": name}.with(settings...)).Data()
}

type ciProvider struct {
	Provider            string
	ProvenLabels        []string `json:"proven_labels"`
	Usage               routing.Usage
	StalledUntil        time.Time `json:"stalled_until"`
	StalledRepositories []fields  `json:"stalled_repositories"`
	FailingJobs         []fields  `json:"failing_jobs"`
}

func (s ciServer) provider(name string) ciProvider {
	s.t.Helper()
	var list struct{ Providers []ciProvider }
	s.key.Get(providersPath).Into(&list)
	for _, p := range list.Providers {
		if p.Provider == name {
			return p
		}
	}
	require.FailNow(s.t, "not listed", name)
	return ciProvider{}
}

// runners returns those listed at a level, by label, each with its provider.
func (s ciServer) runners(query string) map[string]fields {
	s.t.Helper()
	var list struct {
		Providers []struct {
			Provider string
			Runners  []fields
		}
	}
	s.key.Get(labelsPath + query).Into(&list)
	byLabel := map[string]fields{}
	for _, group := range list.Providers {
		for _, runner := range group.Runners {
			byLabel[runner["label"].(string)] = runner.with("provider", group.Provider)
		}
	}
	return byLabel
}

type choice struct {
	Runner, Reason string
	Candidates     []routing.Candidate
}

type routeResponse struct {
	ID string `json:"decision_id"`
	choice
	SetInGit bool `json:"set_in_git"`
	Jobs     map[string]choice
}

// baseRouteRequest is a routing request for a job called test, which uses hosted today.
var baseRouteRequest = fields{
	"repository": "acme/api", "workflow_path": workflowPath, "workflow": "CI", "default": hosted, "jobs": fields{"test": ""},
}

func (s ciServer) route(more ...any) (r routeResponse) {
	s.t.Helper()
	s.key.Post(ciRoutePath, baseRouteRequest.with(more...)).Into(&r)
	return r
}

// preview returns the answer for test.
func (s ciServer) preview(more ...any) choice {
	s.t.Helper()
	var r routeResponse
	s.key.Post(previewPath, baseRouteRequest.with(more...)).Into(&r)
	return r.Jobs["test"]
}

// candidate returns a runner as a candidate.
func (a choice) candidate(runner string) (c routing.Candidate) {
	for _, c := range a.Candidates {
		if c.Runner == runner {
			return c
		}
	}
	return c
}

func (s ciServer) post(event, body string) apptest.Response {
	s.t.Helper()
	return s.Anonymous().With("X-GitHub-Event", event).With("X-Hub-Signature-256", github.Sign(webhookSecret, []byte(body))).Post(s.hookPath,
		body)
}

func (s ciServer) deliver(deliveries ...citest.Delivery) {
	s.t.Helper()
	for _, d := range deliveries {
		require.Equal(s.t, true, s.post(d.Event, string(d.Body)).Data()["recorded"])
	}
}

// run is a run of the test workflow.
type run struct {
	citest.Run
	server ciServer
}

func (s ciServer) newRun() run {
	return run{Run: citest.Run{Repository: "acme/api", Path: workflowPath, Workflow: "CI", ID: s.nextID(), Attempt: 1}, server: s}
}

func (r run) route(more ...any) routeResponse {
	r.server.t.Helper()
	return r.server.route(append([]any{"run_id", r.ID, "run_attempt", r.Attempt, "route_job", "route"}, more...)...)
}

// job is one that is queued now, starts at once and succeeds. Nothing is delivered.
func (r run) job(name, label string, length time.Duration) citest.Job {
	now := *r.server.now
	return citest.Job{
		Run: r.Run, JobID: r.server.nextID(), Name: name, Labels: []string{label}, Conclusion: "success",
		Created: now, Started: now, Completed: now.Add(length),
	}
}

// finish moves the clock to the end of each job, and reports it.
func (s ciServer) finish(jobs ...citest.Job) {
	s.t.Helper()
	for _, job := range jobs {
		s.advanceClock(max(job.Completed.Sub(*s.now), 0))
		s.deliver(job.Event("completed"))
	}
}

// reportPastRuns reports earlier runs of test that were never routed.
func (s ciServer) reportPastRuns(runs int, label string, length time.Duration, conclusion string) {
	s.t.Helper()
	for range runs {
		job := s.newRun().job("test", label, length)
		job.Conclusion = conclusion
		s.finish(job)
	}
}

type ciReport struct {
	Totals       routing.Totals
	ByProvider   []fields `json:"by_provider"`
	ByRepository []fields `json:"by_repository"`
	ByWorkflow   []fields `json:"by_workflow"`
	ByJob        []fields `json:"by_job"`
}

func (s ciServer) report() (report ciReport) {
	s.t.Helper()
	s.key.Get(ciReportPath + "?from=2026-11-01&to=2027-10-31").Into(&report)
	return report
}

// requireTotals requires the totals of every job so far.
func (s ciServer) requireTotals(jobs, routed int64, cost, saved float64) {
	s.t.Helper()
	got := s.report().Totals
	got.Unpriced = 0
	got.Overhead = 0
	got.Estimated = 0
	require.Equal(s.t, routing.Totals{Jobs: jobs, Routed: routed, Cost: pricing.USD(cost), Saved: pricing.USD(saved)}, got)
}
