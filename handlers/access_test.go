package handlers_test

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers/github/githubtest"
)

// Routes are judged by rule, so that a new one is covered without being named. These are the exceptions.
var (
	publicRoutes = []string{
		"GET /healthz", "GET /readyz", "GET /api/openapi.yaml", "GET /static/*", "GET /login", "POST /login",
		"HEAD /healthz", "HEAD /readyz", "HEAD /login",
		// These carry their own proof: a one-time token, a token from GitHub, or a webhook's signature.
		"POST /api/v1/ci/github-actions/token",
		"GET /setup/:token", "POST /setup/:token", "GET /invitations/:token", "POST /invitations/:token",
		"POST /api/v1/webhooks/github/:tenant_id", "POST /api/v1/webhooks/github-app/:tenant_id",
		"POST /api/v1/webhooks/e2b/:tenant_id", "POST /api/v1/webhooks/daytona/:tenant_id", "POST /api/v1/webhooks/vercel/:tenant_id",
	}
	postScopes = map[string]account.Scope{
		"/api/v1/tenant/sandboxes/route":              account.ScopeSandboxRoute,
		"/api/v1/tenant/sandboxes/events":             account.ScopeSandboxRoute,
		"/api/v1/tenant/sandboxes/autopilot/simulate": account.ScopeRead,
		"/api/v1/tenant/ci/route":                     account.ScopeCIRoute,
		"/api/v1/tenant/ci/autopilot/preview":         account.ScopeRead,
		"/api/v1/tenant/statements/preview":           account.ScopeRead,
		"/api/v1/tenant/budgets/preview":              account.ScopeRead,
	}
	getScopes      = map[string]account.Scope{"/api/v1/tenant/sandboxes/stops": account.ScopeSandboxRoute}
	membersMayPost = []string{
		"/logout", "/switch", "/settings/account", "/settings/keys", "/settings/keys/:id/revoke",
		"/api/v1/tenant/ci/autopilot/suggestions", "/autopilot/ci/providers/suggestions",
	}
	adminsRead = []string{
		"/api/v1/tenant/alerts/destinations", "/autopilot/alerts/destinations", "/autopilot/alerts/destinations/edit",
		"/autopilot/ci/setup/github/created/:org_id", "/autopilot/ci/setup/github/installed/:org_id", "/autopilot/ci/opportunities/pull-request",
	}
	ownersOnly = []string{"/settings/members/:id/role", "/settings/members/:id/remove"}

	pathParam = regexp.MustCompile(`:(\w+)`)
)

func routes(s *apptest.Server) []*echo.Route {
	return slices.DeleteFunc(s.Echo.Routes(), func(r *echo.Route) bool { return r.Method == echo.RouteNotFound })
}

func isAPI(route *echo.Route) bool {
	return strings.HasPrefix(route.Path, "/api/")
}

// scopeFor returns the scope that lets a key call a route, or "" if none does.
func scopeFor(route *echo.Route) account.Scope {
	if route.Method == http.MethodGet && !slices.Contains(adminsRead, route.Path) {
		return cmp.Or(getScopes[route.Path], account.ScopeRead)
	}
	return postScopes[route.Path]
}

func TestEveryRouteRefusesTheWrongCaller(t *testing.T) {
	s := apptest.New(t)
	otherOrg := s.Caller("Rival", account.Owner).Org.ID
	member := s.SignedIn(account.Member)
	admin := s.SignedIn(account.Admin)
	owner := s.SignedIn(account.Owner)
	keyWithout := map[account.Scope]*apptest.Client{"": s.Key()}
	for _, scope := range account.Scopes {
		keyWithout[scope] = s.Key(slices.DeleteFunc(slices.Clone(account.Scopes), func(other account.Scope) bool { return other == scope })...)
	}

	for _, route := range routes(s) {
		name := route.Method + " " + route.Path
		if slices.Contains(publicRoutes, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			call := func(client *apptest.Client) apptest.Response {
				return client.For(t).Do(route.Method, pathParam.ReplaceAllString(route.Path, "x"), "{}")
			}
			forbids := func(who string, client *apptest.Client) {
				response := call(client)
				require.Equal(t, http.StatusForbidden, response.Status, "%s: %s", who, response.Body)
			}

			if isAPI(route) {
				call(s.Anonymous()).Refused(http.StatusUnauthorized)
				call(s.Anonymous().With("X-API-Key", "ap_madeup")).Refused(http.StatusUnauthorized)
				forbids("a key naming another organization", keyWithout[""].With("X-CostGraph-Tenant-ID", otherOrg))
				if route.Path != "/api/v1/tenant" {
					forbids("a key without the scope", keyWithout[scopeFor(route)])
				}
			} else {
				require.Regexp(t, "^/login", call(s.Anonymous()).Header.Get("Location"))
				require.Regexp(t, "^/login", call(keyWithout[""]).Header.Get("Location"), "a key opens no page")
			}
			forbids("an owner naming another organization", owner.With("X-CostGraph-Tenant-ID", otherOrg))
			if scopeFor(route) != account.ScopeRead && !slices.Contains(membersMayPost, route.Path) {
				forbids("a member", member)
			}
			if slices.Contains(ownersOnly, route.Path) {
				forbids("an admin", admin)
			}
			if route.Method != http.MethodGet {
				forbids("another site", owner.With("Sec-Fetch-Site", "cross-site"))
			}
		})
	}
}

func TestAWorkflowCanOnlyRoute(t *testing.T) {
	s := apptest.NewKeyless(t, dbtest.SQLite(t))
	require.NoError(t, s.Connect(apptest.Org, githubtest.Grant{}))
	workflow := s.Workflow(nil)

	for _, route := range routes(s.Server) {
		name := route.Method + " " + route.Path
		if slices.Contains(publicRoutes, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			response := workflow.For(t).Do(route.Method, pathParam.ReplaceAllString(route.Path, "x"), `{"repository":"acme/api","default":"ubuntu-latest"}`)
			switch {
			case name == "POST /api/v1/tenant/ci/route":
				require.NotEmpty(t, response.Data()["decision_id"])
			case isAPI(route):
				require.Contains(t, response.Refused(http.StatusForbidden), "can only route")
			default:
				require.Regexp(t, "^/login", response.Header.Get("Location"))
			}
		})
	}
}

func TestAMonitorCanCheckWithHEAD(t *testing.T) {
	monitor := apptest.New(t).Anonymous()
	signIn := monitor.Do(http.MethodHead, "/", nil).Header.Get("Location")
	for _, path := range []string{"/healthz", "/readyz", signIn} {
		require.Equal(t, http.StatusOK, monitor.Do(http.MethodHead, path, nil).Status, path)
	}
}

func TestEveryAPIRouteIsDescribed(t *testing.T) {
	document, err := apptest.OpenAPI()
	require.NoError(t, err)
	var described, served []string
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			if strings.HasPrefix(path, "/api/") {
				described = append(described, method+" "+path)
			}
		}
	}
	for _, route := range routes(apptest.New(t)) {
		if isAPI(route) {
			served = append(served, route.Method+" "+pathParam.ReplaceAllString(route.Path, "{$1}"))
		}
	}
	require.ElementsMatch(t, served, described)
}
