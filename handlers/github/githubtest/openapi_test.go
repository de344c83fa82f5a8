package githubtest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/handlers/github/githubtest"
)

// descriptionVariable names the file of GitHub's OpenAPI description, which e2e/check installs.
const descriptionVariable = "AUTOPILOT_TEST_GITHUB_OPENAPI"

var reference = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)

// loadDescription loads only some paths and what they refer to, because loading all 13 MB is slow.
func loadDescription(t *testing.T, endpoints []string) *openapi3.T {
	file := os.Getenv(descriptionVariable)
	if file == "" {
		t.Skipf("%s is not set", descriptionVariable)
	}
	source, err := os.ReadFile(file)
	require.NoError(t, err)

	type definitions = map[string]json.RawMessage
	var whole struct {
		Paths      map[string]definitions
		Components map[string]definitions
	}
	require.NoError(t, json.Unmarshal(source, &whole))

	components := map[string]definitions{}
	var keepReferences func(definition json.RawMessage)
	keepReferences = func(definition json.RawMessage) {
		for _, match := range reference.FindAllStringSubmatch(string(definition), -1) {
			kind, name := match[1], match[2]
			if components[kind] == nil {
				components[kind] = definitions{}
			}
			if components[kind][name] == nil {
				components[kind][name] = whole.Components[kind][name]
				keepReferences(components[kind][name])
			}
		}
	}
	keepReferences([]byte(`"#/components/schemas/basic-error" "#/components/schemas/validation-error"`))

	paths := map[string]definitions{}
	for _, endpoint := range endpoints {
		method, path, _ := strings.Cut(endpoint, " ")
		method = strings.ToLower(method)
		require.Contains(t, whole.Paths[path], method, "GitHub has no %s", endpoint)
		if paths[path] == nil {
			paths[path] = definitions{}
		}
		paths[path][method] = whole.Paths[path][method]
		keepReferences(paths[path][method])
	}

	part, err := json.Marshal(map[string]any{"openapi": "3.0.3", "paths": paths, "components": components})
	require.NoError(t, err)
	description, err := openapi3.NewLoader().LoadFromData(part)
	require.NoError(t, err)

	// The description wants an installation's account to be a user and an enterprise at once, which its own example is not.
	account := description.Components.Schemas["installation"].Value.Properties["account"].Value
	account.AnyOf = account.AllOf
	account.AllOf = nil
	return description
}

// checker checks answers against the description, and notes which endpoints have had a success checked.
type checker struct {
	*testing.T
	hub         *githubtest.Server
	description *openapi3.T
	routes      *http.ServeMux
	succeeded   map[string]bool
}

func newChecker(t *testing.T, hub *githubtest.Server) checker {
	c := checker{T: t, hub: hub, description: loadDescription(t, hub.Endpoints()), routes: http.NewServeMux(), succeeded: map[string]bool{}}
	for _, endpoint := range hub.Endpoints() {
		c.routes.Handle(strings.NewReplacer(" ", " /api/v3", "{path}", "{path...}", "{ref}", "{ref...}").Replace(endpoint), http.NotFoundHandler())
	}
	return c
}

func (c checker) expect(status int, request, credential string, headers ...string) response {
	c.Helper()
	method, address, _ := strings.Cut(request, " ")
	return c.check(status, request, call(c.T, method, c.hub.APIURL+address, credential, headers...))
}

// expectOf is expect for a request with a body, which is checked too.
func (c checker) expectOf(status int, request, credential string, body map[string]any) {
	c.Helper()
	method, address, _ := strings.Cut(request, " ")
	text, err := json.Marshal(body)
	require.NoError(c, err)
	answer := c.check(status, request, callWith(c.T, method, c.hub.APIURL+address, credential, string(text)))

	_, operation := c.operationOf(answer)
	assert.NoError(c, operation.RequestBody.Value.Content.Get("application/json").Schema.Value.VisitJSON(body), request)
}

func (c checker) operationOf(answer response) (endpoint string, operation *openapi3.Operation) {
	_, pattern := c.routes.Handler(answer.request)
	endpoint = strings.NewReplacer("/api/v3", "", "...", "").Replace(pattern)
	method, path, _ := strings.Cut(endpoint, " ")
	return endpoint, c.description.Paths.Value(path).GetOperation(method)
}

func (c checker) check(status int, request string, answer response) response {
	c.Helper()
	require.Equal(c, status, answer.status, "%s: %s", request, answer.body)

	endpoint, operation := c.operationOf(answer)
	for name := range answer.request.URL.Query() {
		assert.NotNil(c, operation.Parameters.GetByInAndName("query", name), "%s takes no %s", endpoint, name)
	}

	if status == http.StatusNotModified {
		assert.Empty(c, answer.body)
		return answer
	}
	assert.NoError(c, c.schemaOf(operation, status).VisitJSON(decode[any](c.T, answer), openapi3.MultiErrors()), request)
	c.succeeded[endpoint] = c.succeeded[endpoint] || status < http.StatusBadRequest
	return answer
}

// schemaOf falls back on GitHub's general errors, since few operations list the ones that any call can get.
func (c checker) schemaOf(operation *openapi3.Operation, status int) *openapi3.Schema {
	if listed := operation.Responses.Status(status); listed != nil {
		return listed.Value.Content.Get("application/json").Schema.Value
	}
	require.GreaterOrEqual(c, status, http.StatusBadRequest, "%s does not answer %d", operation.OperationID, status)
	if status == http.StatusUnprocessableEntity {
		return c.description.Components.Schemas["validation-error"].Value
	}
	return c.description.Components.Schemas["basic-error"].Value
}

func TestAnswersMatchGitHubsDescription(t *testing.T) {
	hub := githubtest.Start(t, githubtest.Options{Now: atNoon})
	c := newChecker(t, hub)

	skipped := job(4, 1, noon.Add(-time.Hour), "skipped")
	skipped.NoRunner = true
	skipped.Labels = nil
	hub.AddRepository(githubtest.Repository{Name: "api", Public: true, Files: map[string]string{".github/workflows/ci.yml": "on: push\n"}})
	hub.AddJobs(job(1, 1, noon.Add(-time.Hour), "failure"), job(1, 2, noon.Add(-time.Minute), ""), job(2, 1, noon, ""), skipped)
	hub.AddHostedRunners(githubtest.HostedRunner{Name: "big", Cores: 16})
	hub.SetRunTraits(1, githubtest.RunTraits{Event: "pull_request", BaseCommit: "abc", Calls: map[string]string{"acme/ci/.github/workflows/go.yml@v1": "def"}})
	token := hub.NewToken(githubtest.Grant{})

	const repo = "GET /repos/acme/api"
	reads := []string{
		"GET /user", "GET /user/memberships/orgs/acme", "GET /user/1000", "GET /users/acme", "GET /users/octocat", "GET /orgs/acme",
		"GET /orgs/acme/repos?per_page=1&page=1&sort=pushed", "GET /users/acme/repos", "GET /user/repos?affiliation=organization_member",
		repo, repo + "/actions/runs", repo + "/actions/runs?created=2026-03-01..2026-03-10&status=completed", repo + "/actions/runs/1",
		repo + "/actions/runs/1/jobs?filter=all", repo + "/actions/runs/2/jobs", repo + "/actions/runs/4/jobs",
		repo + "/actions/runs/1/attempts/1/jobs", repo + "/actions/workflows",
		repo + "/contents/.github/workflows", repo + "/contents/.github/workflows/ci.yml?ref=main", "GET /orgs/acme/actions/hosted-runners",
		repo + "/git/matching-refs/heads/main", repo + "/git/matching-refs/tags/v1", repo + "/actions/runs?branch=main",
	}
	for _, read := range reads {
		etag := c.expect(200, read, token).header.Get("ETag")
		c.expect(304, read, token, "If-None-Match", etag)
		c.expect(401, read, "revoked")
		c.expect(401, read, "")
		if strings.Contains(read, "/acme") {
			c.expect(404, strings.Replace(read, "/acme", "/stranger", 1), token)
		}
	}
	c.expect(422, repo+"/actions/runs?created=yesterday", token)
	c.expect(403, repo+"/contents/.github/workflows", hub.NewToken(githubtest.Grant{Lacks: []string{githubtest.Contents}}))
	c.expect(403, "GET /installation/repositories", token)

	const runs = "POST /repos/acme/api/actions/runs"
	writer := hub.NewToken(githubtest.Grant{Writes: []string{githubtest.Actions}})
	for _, cancel := range []string{runs + "/2/cancel", runs + "/2/force-cancel"} {
		c.expect(403, cancel, token)
		c.expect(403, runs+"/2/rerun", writer)
		c.expect(202, cancel, writer)
		c.expect(409, cancel, writer)
		c.expect(200, repo+"/actions/runs/2/jobs", token)
		c.expect(201, runs+"/2/rerun", writer)
	}

	c.checkPullRequest(hub.NewToken(githubtest.Grant{Writes: []string{githubtest.Contents, githubtest.PullRequests, githubtest.Workflows}}))

	app := hub.CreateApp(githubtest.Manifest{Name: "AutoPilot", URL: "https://autopilot.example"})
	signed := jwt(t, app, app, noon.Add(time.Minute))
	c.expect(201, "POST /app-manifests/"+app.Code+"/conversions", "")
	c.expect(404, "POST /app-manifests/"+app.Code+"/conversions", "")
	c.expect(404, "POST /app/installations/1/access_tokens", signed)

	newToken := fmt.Sprintf("POST /app/installations/%d/access_tokens", hub.Install(app))
	for _, read := range []string{"GET /app", "GET /app/installations"} {
		c.expect(200, read, signed)
		c.expect(401, read, token)
	}
	c.expect(401, newToken, token)
	c.expect(200, "GET /installation/repositories", decode[struct{ Token string }](t, c.expect(201, newToken, signed)).Token)
	hub.Suspend(app)
	c.expect(403, newToken, signed)
	c.expect(200, "GET /app/installations", signed)

	for _, status := range []int{403, 429} {
		hub.SetRateLimit(githubtest.RateLimit{Calls: 1, Status: status})
		c.expect(200, "GET /user", token)
		c.expect(status, "GET /user", token)
		hub.Inject(githubtest.Fault{SecondaryLimit: true, Status: status, Times: 1})
		c.expect(status, "GET /user", token)
	}
	hub.Inject(githubtest.Fault{Status: 502, Times: 1})
	c.expect(502, "GET /user", token)

	for _, endpoint := range hub.Endpoints() {
		assert.True(t, c.succeeded[endpoint], "no success of %s was checked", endpoint)
	}
}

func (c checker) checkPullRequest(token string) {
	const repo, file = " /repos/acme/api", "/contents/.github/workflows/ci.yml"
	type hashed struct{ SHA string }
	commit := decode[struct{ Object hashed }](c.T, c.expect(200, "GET"+repo+"/git/ref/heads/main", token)).Object.SHA
	blob := decode[hashed](c.T, c.expect(200, "GET"+repo+file+"?ref="+commit, token)).SHA
	c.expect(404, "GET"+repo+"/git/ref/heads/routing", token)

	branch := map[string]any{"ref": "refs/heads/routing", "sha": commit}
	change := map[string]any{"branch": "routing", "sha": blob, "content": "b246IHt9Cg==", "message": "Route"}
	pull := map[string]any{"head": "routing", "base": "main", "title": "Route", "body": "Saves money."}
	c.expectOf(201, "POST"+repo+"/git/refs", token, branch)
	c.expectOf(422, "POST"+repo+"/git/refs", token, branch)
	c.expectOf(200, "PUT"+repo+file, token, change)
	c.expectOf(201, "POST"+repo+"/pulls", token, pull)
	c.expectOf(422, "POST"+repo+"/pulls", token, pull)
	assert.Len(c, decode[[]any](c.T, c.expect(200, "GET"+repo+"/pulls?state=open&head=acme:routing", token)), 1)
}
