package handlers_test

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers/github/githubtest"
	"autopilot/handlers/sso/ssotest"
)

// Routes are judged by rule, so that a new one is covered without being named. These are the exceptions.
var (
	publicRoutes = []string{
		"GET /healthz", "GET /readyz", "GET /api/openapi.yaml", "GET /static/*", "GET /login", "POST /login",
		"HEAD /healthz", "HEAD /readyz", "HEAD /login",
		// These carry their own proof: a one-time token, a token from GitHub or the identity provider, or a webhook's signature.
		"POST /api/v1/ci/github-actions/token",
		"GET /setup/:token", "POST /setup/:token", "GET /invitations/:token", "POST /invitations/:token",
		"GET /login/sso", "GET /invitations/:token/sso", "GET /login/sso/callback", "GET /login/sso/link", "POST /login/sso/link",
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
		"/api/v1/tenant/config/diff":                  account.ScopeRead,
		"/api/v1/tenant/budgets/preview":              account.ScopeRead,
	}
	getScopes = map[string]account.Scope{
		"/api/v1/tenant/audit":               account.ScopeAuditRead,
		"/api/v1/tenant/audit/export.csv":    account.ScopeAuditRead,
		"/settings/audit":                    account.ScopeAuditRead,
		"/api/v1/tenant/sandboxes/stops":     account.ScopeSandboxRoute,
		"/api/v1/tenant/alerts/destinations": account.ScopeSettingsWrite,
	}
	// settings:write opens these as well as focus:read does.
	readOrWriteScope = []string{"/api/v1/tenant/config", "/api/v1/tenant/config/diff", "/api/v1/tenant/retention", "/api/v1/tenant/retention/preview"}
	// No key may suggest, since a suggestion is a person's.
	peopleOnly     = []string{"POST /api/v1/tenant/ci/autopilot/suggestions"}
	membersMayPost = []string{
		"/logout", "/switch", "/settings/account", "/settings/keys", "/settings/keys/:id/revoke",
		"/api/v1/tenant/ci/autopilot/suggestions", "/autopilot/ci/providers/suggestions",
	}
	adminsRead = []string{
		"/autopilot/alerts/destinations", "/autopilot/alerts/destinations/edit",
		"/autopilot/ci/setup/github/created/:org_id", "/autopilot/ci/setup/github/installed/:org_id", "/autopilot/ci/opportunities/pull-request",
		"/autopilot/budgets/new", "/autopilot/budgets/budget/edit", "/settings/prices/remove", "/settings/prices/reprice",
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

// scopeFor returns the scope that a route needs. For a page, it stands for the role that has that scope.
func scopeFor(route *echo.Route) account.Scope {
	if route.Method == http.MethodGet && !slices.Contains(adminsRead, route.Path) {
		return cmp.Or(getScopes[route.Path], account.ScopeRead)
	}
	return cmp.Or(postScopes[route.Path], account.ScopeSettingsWrite)
}

// A caller is a client, and which routes it may use.
type caller struct {
	client *apptest.Client
	may    func(*echo.Route) bool
}

func person(client *apptest.Client, role account.Role) caller {
	return caller{client: client, may: func(route *echo.Route) bool {
		switch {
		case slices.Contains(ownersOnly, route.Path):
			return role == account.Owner
		case scopeFor(route) == account.ScopeRead, route.Method == http.MethodPost && slices.Contains(membersMayPost, route.Path):
			return true
		default:
			return role != account.Member
		}
	}}
}

func keyWith(client *apptest.Client, scopes ...account.Scope) caller {
	return caller{client: client, may: func(route *echo.Route) bool {
		if route.Path == "/api/v1/tenant" || slices.Contains(readOrWriteScope, route.Path) && slices.Contains(scopes, account.ScopeSettingsWrite) {
			return true
		}
		return slices.Contains(scopes, scopeFor(route)) && !slices.Contains(peopleOnly, route.Method+" "+route.Path)
	}}
}

// everyCaller returns each kind of person and of key, and those who were callers once or never.
func everyCaller(t *testing.T, s *apptest.Server) (people, keys map[string]caller, strangers map[string]*apptest.Client) {
	ctx := t.Context()
	provider := s.EnableSSO(false, "group:member=Acme:member", "group:admin=Acme:admin", "group:owner=Acme:owner")
	owner := s.Caller(apptest.Org, account.Owner)
	people = map[string]caller{}
	for _, role := range account.Roles {
		people[string(role)] = person(s.SignedIn(role), role)
		browser, _ := provider.SignIn(ssotest.Person(string(role)+"@sso.example", string(role)))
		people[string(role)+" by single sign-on"] = person(browser, role)
	}

	keys = map[string]caller{"an organization key with every scope": keyWith(s.OrganizationKey(account.Scopes...), account.Scopes...)}
	for _, scope := range account.Scopes {
		others := slices.DeleteFunc(slices.Clone(account.Scopes), func(other account.Scope) bool { return other == scope })
		keys["an organization key with only "+string(scope)] = keyWith(s.OrganizationKey(scope), scope)
		keys["a personal key without "+string(scope)] = keyWith(s.Key(others...), others...)
	}

	adminWithKey := func(email string) (account.Caller, *apptest.Client, *apptest.Client) {
		browser, _ := provider.SignIn(ssotest.Person(email, "admin"))
		admin, err := s.Accounts.Operator.ActAs(ctx, email, apptest.Org)
		require.NoError(t, err)
		return admin, browser, s.NewKey(admin, account.NewKey{}, account.Scopes...)
	}
	demoted, _, demotedKey := adminWithKey("demoted@sso.example")
	_, err := s.Accounts.Team.SetRole(ctx, owner, demoted.User.ID, "member")
	require.NoError(t, err)
	keys["a demoted admin's key"] = keyWith(demotedKey, account.ScopeSandboxRoute, account.ScopeCIRoute, account.ScopeRead)
	removed, removedBrowser, removedKey := adminWithKey("removed@sso.example")
	_, err = s.Accounts.Team.Remove(ctx, owner, removed.User.ID)
	require.NoError(t, err)

	unlinked, _ := provider.SignIn(ssotest.Person(owner.User.Email))
	expired := s.NewKey(owner, account.NewKey{ForOrganization: true, Expires: time.Now().Add(time.Hour).Format(time.RFC3339)}, account.Scopes...)
	s.SetNow(time.Now().Add(time.Hour))
	return people, keys, map[string]*apptest.Client{
		"nobody":                      s.Anonymous(),
		"a made-up key":               s.Anonymous().With("X-API-Key", "ap_madeup"),
		"an expired key":              expired,
		"a removed person":            removedBrowser,
		"a removed person's key":      removedKey,
		"someone who has yet to link": unlinked,
	}
}

func TestEveryRouteAdmitsOnlyItsCallers(t *testing.T) {
	t.Parallel()
	s := apptest.New(t)
	ownOrg, otherOrg := s.Caller(apptest.Org, account.Owner).Org.ID, s.Caller("Rival", account.Owner).Org.ID
	people, keys, strangers := everyCaller(t, s)

	for _, route := range routes(s) {
		name := route.Method + " " + route.Path
		if slices.Contains(publicRoutes, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			walk := routeWalk{t: t, method: route.Method, path: pathParam.ReplaceAllString(strings.Replace(route.Path, ":org_id", ownOrg, 1), "x")}
			for who, client := range strangers {
				walk.requireUnknown(who, client)
			}
			for who, key := range keys {
				if !isAPI(route) {
					walk.requireUnknown(who+" opens no page", key.client)
					continue
				}
				walk.requireAllowed(who, key.client, key.may(route))
				walk.requireAllowed(who+" naming another organization", key.client.With("X-CostGraph-Tenant-ID", otherOrg), false)
			}
			for who, p := range people {
				if route.Path != "/logout" {
					walk.requireAllowed(who, p.client, p.may(route))
				}
				walk.requireAllowed(who+" naming another organization", p.client.With("X-CostGraph-Tenant-ID", otherOrg), false)
				walk.requireNoWriteFromElsewhere(who, p.client)
			}
		})
	}
}

// routeWalk calls one route, with a body that no route acts on.
type routeWalk struct {
	t            *testing.T
	method, path string
}

func (w routeWalk) call(client *apptest.Client) (response apptest.Response, isUnknown bool) {
	response = client.For(w.t).WithoutRequestValidation().Do(w.method, w.path, "{")
	return response, response.Status == http.StatusUnauthorized || strings.HasPrefix(response.Header.Get("Location"), "/login")
}

func (w routeWalk) requireUnknown(who string, client *apptest.Client) {
	_, isUnknown := w.call(client)
	require.True(w.t, isUnknown, who)
}

func (w routeWalk) requireNoWriteFromElsewhere(who string, client *apptest.Client) {
	if w.method != http.MethodGet {
		w.requireAllowed(who+" from another site", client.With("Sec-Fetch-Site", "cross-site"), false)
	}
}

func (w routeWalk) requireAllowed(who string, client *apptest.Client, isAllowed bool) {
	response, isUnknown := w.call(client)
	require.False(w.t, isUnknown, who)
	require.Equal(w.t, isAllowed, response.Status != http.StatusForbidden, "%s: %d %s", who, response.Status, response.Body)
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
