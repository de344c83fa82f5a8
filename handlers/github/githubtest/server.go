// Package githubtest is a stand-in for GitHub on loopback, for tests and the benchmark. It serves the part of the REST
// API that AutoPilot calls and the pages that create and install an App, and it misbehaves on demand.
//
//	hub := githubtest.Start(t, githubtest.Options{Owner: "acme", Now: clock.Now})
//	hub.AddJobs(jobs...)
//	connect(hub.APIURL, "acme", hub.NewToken(githubtest.Grant{}))
package githubtest

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// apiPrefix is where GitHub Enterprise Server has its API, on the same host as its pages.
const apiPrefix = "/api/v3"

// Options describe the one account that a stand-in holds.
type Options struct {
	Owner    string           // "acme" if empty
	OwnerID  int64            // 1000 if 0
	Personal bool             // the owner is a user, and not an organization
	Now      func() time.Time // time.Now if nil. What has not happened by then is not shown.
}

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	URL    string // of the pages
	APIURL string

	now     func() time.Time
	http    *httptest.Server
	closing chan struct{}
	close   sync.Once

	mu            sync.Mutex
	owner         account
	stranger      account // has the owner's former name
	lastID        int64
	repositories  []*repository
	byName        map[string]*repository
	hostedRunners []HostedRunner
	tokens        map[string]*token
	apps          []*App
	rateLimit     RateLimit
	quotas        map[string]*quota
	faults        []*Fault
	calls         []Call
	runTraits     map[int64]RunTraits
}

// New starts a stand-in, which the caller must close.
func New(options Options) *Server {
	s := &Server{
		owner:     account{login: cmp.Or(options.Owner, "acme"), id: cmp.Or(options.OwnerID, 1000), personal: options.Personal},
		now:       options.Now,
		closing:   make(chan struct{}),
		lastID:    5000,
		byName:    map[string]*repository{},
		tokens:    map[string]*token{},
		quotas:    map[string]*quota{},
		runTraits: map[int64]RunTraits{},
	}
	if s.now == nil {
		s.now = time.Now
	}

	mux := http.NewServeMux()
	for _, endpoint := range s.endpoints() {
		method, path, _ := strings.Cut(endpoint.pattern, " ")
		endpoint.answer = s.losingAnswers(endpoint.answer)
		mux.Handle(method+" "+apiPrefix+path, s.serveAPI(endpoint))
	}
	mux.Handle(apiPrefix+"/", s.serveAPI(endpoint{auth: byAnyone, answer: func(*request) answer { return notFound() }}))
	s.registerPages(mux)

	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	s.APIURL = s.URL + apiPrefix
	return s
}

// Start starts a stand-in that is closed when the test ends.
func Start(t testing.TB, options Options) *Server {
	s := New(options)
	t.Cleanup(s.Close)
	return s
}

// Close ends the requests that hang, and stops the server.
func (s *Server) Close() {
	s.close.Do(func() {
		close(s.closing)
		s.http.Close()
	})
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// endpoint is one operation of the REST API.
type endpoint struct {
	pattern    string
	auth       authentication
	permission string // that a token needs, if any
	answer     func(*request) answer
}

func (s *Server) endpoints() []endpoint {
	const repo = "GET /repos/{owner}/{repo}"
	const changeRun = "POST /repos/{owner}/{repo}/actions/runs/{run_id}"
	return append(s.gitEndpoints(), []endpoint{
		{"GET /user", byUserToken, "", s.getViewer},
		{"GET /user/memberships/orgs/{org}", byUserToken, "", s.getMembership},
		{"GET /user/{account_id}", byToken, "", s.getAccountByID},
		{"GET /users/{username}", byToken, "", s.getUser},
		{"GET /orgs/{org}", byToken, "", s.getOrganization},

		{"GET /orgs/{org}/repos", byToken, "", s.listOrganizationRepositories},
		{"GET /users/{username}/repos", byToken, "", s.listPublicRepositories},
		{"GET /user/repos", byUserToken, "", s.listViewerRepositories},
		{"GET /installation/repositories", byInstallationToken, "", s.listInstallationRepositories},
		{repo, byToken, "", s.getRepository},

		{repo + "/actions/runs", byToken, Actions, s.listRuns},
		{repo + "/actions/runs/{run_id}", byToken, Actions, s.getRun},
		{repo + "/actions/runs/{run_id}/jobs", byToken, Actions, s.listJobs},
		{repo + "/actions/runs/{run_id}/attempts/{attempt_number}/jobs", byToken, Actions, s.listJobs},
		{repo + "/actions/workflows", byToken, Actions, s.listWorkflows},
		{repo + "/contents/{path...}", byToken, Contents, s.getContents},
		{repo + "/git/matching-refs/{ref...}", byToken, Contents, s.listMatchingRefs},
		{"GET /orgs/{org}/actions/hosted-runners", byToken, OrganizationAdministration, s.listHostedRunners},

		{changeRun + "/cancel", byToken, Actions, s.cancelRun},
		{changeRun + "/force-cancel", byToken, Actions, s.forceCancelRun},
		{changeRun + "/rerun", byToken, Actions, s.rerunRun},

		{"POST /app-manifests/{code}/conversions", byAnyone, "", s.convertManifest},
		{"GET /app", byApp, "", s.getApp},
		{"GET /app/installations", byApp, "", s.listInstallations},
		{"POST /app/installations/{installation_id}/access_tokens", byApp, "", s.createAccessToken},
	}...)
}

// Endpoints lists the operations that are served, such as "GET /orgs/{org}".
func (s *Server) Endpoints() []string {
	var patterns []string
	for _, endpoint := range s.endpoints() {
		patterns = append(patterns, strings.ReplaceAll(endpoint.pattern, "...", ""))
	}
	return patterns
}

// Call is a request to the API.
type Call struct {
	Method string
	Path   string // below APIURL, with the query
	Status int    // 0 for one that was left hanging
	At     time.Time
}

// Calls returns the requests so far whose path and query contain some text, oldest first.
func (s *Server) Calls(containing string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()

	var calls []Call
	for _, call := range s.calls {
		if strings.Contains(call.Path, containing) {
			calls = append(calls, call)
		}
	}
	return calls
}
