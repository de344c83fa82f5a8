package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci"
	"autopilot/domain/ci/citest"
	"autopilot/domain/pricing"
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

// shop is an organization that runs CI and has set up its webhook, on a server whose clock starts at noon.
type shop struct {
	*apptest.Server
	t          testing.TB
	key, admin *apptest.Client
	hookPath   string
	now        *time.Time
	lastID     *int64
}

func newShop(t testing.TB, connected ...string) shop {
	return shopOn(t, dbtest.SQLite(t), connected...)
}

func shopOn(t testing.TB, database *db.DB, connected ...string) shop {
	s := shop{Server: apptest.On(t, database), t: t, now: new(noon), lastID: new(int64(1 << 33))}
	s.SetNow(noon)
	return s.in(apptest.Org, connected...)
}

func shopOnEachDatabase(t *testing.T, test func(t *testing.T, s shop)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, shopOn(t, database, "ubicloud")) })
}

// in is another organization of the same server.
func (s shop) in(org string, connected ...string) shop {
	s.key, s.admin = s.KeyIn(org), s.SignedInTo(org, account.Owner)
	s.hookPath = s.admin.Put(githubPath, fields{"secret": webhookSecret}).Data()["webhook_url"].(string)[len(s.URL):]
	for _, provider := range connected {
		s.setProvider(provider, "connected", true)
	}
	return s
}

func (s shop) wait(d time.Duration) {
	*s.now = s.now.Add(d)
	s.SetNow(*s.now)
}

func (s shop) nextID() int64 {
	*s.lastID++
	return *s.lastID
}

// configure and setProvider take names and values in pairs.

func (s shop) configure(settings ...any) {
	s.t.Helper()
	s.admin.Put(ciSettingsPath, fields{}.with(settings...)).Data()
}

func (s shop) setProvider(name string, settings ...any) {
	s.t.Helper()
	s.admin.Put(providersPath, fields{"provider": name}.with(settings...)).Data()
}

type ciProvider struct {
	Provider     string
	ProvenLabels []string `json:"proven_labels"`
	Usage        ci.Usage
	StalledUntil time.Time `json:"stalled_until"`
	FailingJobs  []fields  `json:"failing_jobs"`
}

func (s shop) provider(name string) ciProvider {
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
func (s shop) runners(query string) map[string]fields {
	s.t.Helper()
	var list struct {
		Providers []struct {
			Provider string
			Runners  []fields
		}
	}
	s.key.Get(labelsPath + query).Into(&list)
	runners := map[string]fields{}
	for _, group := range list.Providers {
		for _, runner := range group.Runners {
			runners[runner["label"].(string)] = runner.with("provider", group.Provider)
		}
	}
	return runners
}

type answer struct {
	Runner, Reason string
	Candidates     []ci.Candidate
}

type routing struct {
	ID string `json:"decision_id"`
	answer
	SetInGit bool `json:"set_in_git"`
	Jobs     map[string]answer
}

// asking is a routing request for a job called test, which uses hosted today.
var asking = fields{"repository": "acme/api", "workflow_path": workflowPath, "workflow": "CI", "default": hosted, "jobs": fields{"test": ""}}

func (s shop) route(more ...any) (r routing) {
	s.t.Helper()
	s.key.Post(ciRoutePath, asking.with(more...)).Into(&r)
	return r
}

// preview returns the answer for test.
func (s shop) preview(more ...any) answer {
	s.t.Helper()
	var r routing
	s.key.Post(previewPath, asking.with(more...)).Into(&r)
	return r.Jobs["test"]
}

// on returns a runner as it was weighed.
func (a answer) on(runner string) (c ci.Candidate) {
	for _, c := range a.Candidates {
		if c.Runner == runner {
			return c
		}
	}
	return c
}

func (s shop) post(event, body string) apptest.Response {
	s.t.Helper()
	return s.Anonymous().With("X-GitHub-Event", event).With("X-Hub-Signature-256", ci.Sign(webhookSecret, []byte(body))).Post(s.hookPath, body)
}

func (s shop) deliver(deliveries ...citest.Delivery) {
	s.t.Helper()
	for _, d := range deliveries {
		require.Equal(s.t, true, s.post(d.Event, string(d.Body)).Data()["recorded"])
	}
}

// run is a run of the shop's workflow.
type run struct {
	citest.Run
	shop shop
}

func (s shop) newRun() run {
	return run{citest.Run{Repository: "acme/api", Path: workflowPath, Workflow: "CI", ID: s.nextID(), Attempt: 1}, s}
}

func (r run) route(more ...any) routing {
	r.shop.t.Helper()
	return r.shop.route(append([]any{"run_id", r.ID, "run_attempt", r.Attempt, "route_job", "route"}, more...)...)
}

// job is one that is queued now, starts at once and succeeds. Nothing is delivered.
func (r run) job(name, label string, length time.Duration) citest.Job {
	now := *r.shop.now
	return citest.Job{
		Run: r.Run, JobID: r.shop.nextID(), Name: name, Labels: []string{label}, Conclusion: "success",
		Created: now, Started: now, Completed: now.Add(length),
	}
}

// finish moves the clock to the end of each job, and reports it.
func (s shop) finish(jobs ...citest.Job) {
	s.t.Helper()
	for _, job := range jobs {
		s.wait(max(job.Completed.Sub(*s.now), 0))
		s.deliver(job.Event("completed"))
	}
}

// past reports runs of test that were never routed.
func (s shop) past(runs int, label string, length time.Duration, conclusion string) {
	s.t.Helper()
	for range runs {
		job := s.newRun().job("test", label, length)
		job.Conclusion = conclusion
		s.finish(job)
	}
}

type ciReport struct {
	Totals       ci.Figures
	ByProvider   []fields `json:"by_provider"`
	ByRepository []fields `json:"by_repository"`
	ByWorkflow   []fields `json:"by_workflow"`
	ByJob        []fields `json:"by_job"`
}

func (s shop) report() (report ciReport) {
	s.t.Helper()
	s.key.Get(ciReportPath + "?from=2026-11-01&to=2027-10-31").Into(&report)
	return report
}

// totals requires the figures of every job so far.
func (s shop) totals(jobs, routed int64, cost, saved float64) {
	s.t.Helper()
	got := s.report().Totals
	got.Unpriced = 0
	got.Overhead = 0
	require.Equal(s.t, ci.Figures{Jobs: jobs, Routed: routed, Cost: pricing.USD(cost), Saved: pricing.USD(saved)}, got)
}
