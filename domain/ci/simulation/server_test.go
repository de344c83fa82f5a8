package simulation_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

const (
	ciAPI         = "/api/v1/tenant/ci"
	webhookSecret = "a secret for the simulator"
)

type object = map[string]any

// server is the product as one new organization sees it.
type server struct {
	*apptest.Server
	t        *rapid.T
	admin    *apptest.Client
	key      *apptest.Client
	github   *apptest.Client
	hookPath string
}

// caseT sends a client's failures to the current case, so that rapid can shrink it.
type caseT struct {
	testing.TB
	current *rapid.T
}

func (t caseT) Errorf(format string, args ...any) { t.current.Errorf(format, args...) }
func (t caseT) FailNow()                          { t.current.FailNow() }

func newServer(t *testing.T, current *rapid.T, app *apptest.Server) *server {
	app.SetNow(startOfTime)
	org := rand.Text()
	failures := caseT{TB: t, current: current}
	s := &server{
		Server: app,
		t:      current,
		admin:  app.SignedInTo(org, account.Owner).For(failures),
		key:    app.KeyIn(org).For(failures),
		github: app.Anonymous().WithoutRequestValidation().For(failures),
	}

	webhook := s.admin.Put(ciAPI+"/autopilot/github", object{"secret": webhookSecret}).Data()
	s.hookPath = strings.TrimPrefix(webhook["webhook_url"].(string), app.URL)
	return s
}

func (s *server) connect(provider string) {
	s.admin.Put(ciAPI+"/autopilot/providers", object{"provider": provider, "connected": true}).Data()
}

// route returns the runner for each key. The runner for the request's default is under sharedKey.
func (s *server) route(request object) map[string]string {
	var answer struct {
		Runner string
		Jobs   map[string]struct{ Runner string }
	}
	s.key.Post(ciAPI+"/route", request).Into(&answer)

	runners := map[string]string{sharedKey: answer.Runner}
	for key, job := range answer.Jobs {
		runners[key] = job.Runner
	}
	return runners
}

func (s *server) receive(d delivery) {
	body, err := json.Marshal(d.body)
	require.NoError(s.t, err)
	mac := hmac.New(sha256.New, []byte(webhookSecret))
	mac.Write(body)

	client := s.github.With("X-GitHub-Event", d.event).With("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	client.Post(s.hookPath, string(body)).Data()
}

type reportRow struct {
	Job         string
	Jobs        int
	Routed      int
	Unpriced    int
	Estimated   int
	Cost        float64 `json:"estimated_cost_usd"`
	Saved       float64 `json:"saved_usd"`
	RoutingCost float64 `json:"routing_cost_usd"`
}

func (r reportRow) figures() figures {
	return figures{
		Jobs:        r.Jobs,
		Routed:      r.Routed,
		Unpriced:    r.Unpriced,
		Estimated:   r.Estimated,
		Cost:        microdollars(math.Round(r.Cost * 1e6)),
		Saved:       microdollars(math.Round(r.Saved * 1e6)),
		RoutingCost: microdollars(math.Round(r.RoutingCost * 1e6)),
	}
}

func (s *server) report() report {
	var answer struct {
		Totals reportRow
		ByJob  []reportRow `json:"by_job"`
	}
	s.key.Get(ciAPI + "/autopilot/report?from=2026-12-01&to=2027-03-01").Into(&answer)

	// A job can have two rows, since a run whose path was never delivered is listed under its workflow's name.
	r := report{totals: answer.Totals.figures(), byJob: map[string]figures{}}
	for _, row := range answer.ByJob {
		r.addToJob(row.Job, row.figures())
	}
	return r
}
