package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers"
	"autopilot/views/ui"
)

const toolsHost = "http://tools.example.com"

// A new route that began /autopilot/settings or /api/login would fail this, and stop a server under that path from starting.
func TestEveryRouteIsFoundWithOrWithoutThePublicPath(t *testing.T) {
	server := apptest.New(t)
	parameter := regexp.MustCompile(`:\w+|\*`)
	for _, prefix := range []string{"/autopilot", "/AutoPilot", "/api", "/static", "/auto", "/autopilot/eu", "/Tools/auto-pilot/v2.1"} {
		e, err := server.Handler(t.Context(), handlers.Config{PublicURL: toolsHost + prefix + "/"})
		require.NoError(t, err, prefix)
		var found string
		e.Pre(func(echo.HandlerFunc) echo.HandlerFunc {
			return func(c echo.Context) error {
				found = c.Request().RequestURI
				return nil
			}
		})

		for _, route := range e.Routes() {
			if route.Method == echo.RouteNotFound {
				continue
			}
			address := parameter.ReplaceAllString(route.Path, "a%2Fb") + "?q=" + prefix
			for _, before := range []string{prefix, strings.ToLower(prefix), "", "/"} {
				e.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(route.Method, toolsHost+before+address, nil))
				require.Equal(t, address, found, "%s under %s", before+address, prefix)
			}
		}
	}
}

func TestAPublicPathThatHidesARouteIsRefused(t *testing.T) {
	server := apptest.New(t)
	for _, prefix := range []string{"/login", "/HealthZ", "/autopilot/ci", "/settings"} {
		_, err := server.Handler(t.Context(), handlers.Config{PublicURL: toolsHost + prefix})
		assert.ErrorContains(t, err, "is one of AutoPilot's own addresses", prefix)
	}
}

func TestAnswersNameThePublicPathOnce(t *testing.T) {
	server := apptest.Configured(t, dbtest.SQLite(t), handlers.Config{PublicURL: toolsHost + "/autopilot"})
	owner := server.Caller(apptest.Org, account.Owner)
	org := "?org=" + owner.Org.ID
	client := server.Anonymous().At(server.URL + "/autopilot")
	location := func(response apptest.Response) string { return response.Header.Get("Location") }

	for _, path := range []string{"/healthz", "/readyz", "/autopilot/healthz"} {
		assert.Equal(t, http.StatusOK, server.Anonymous().Get(path).Status, path)
	}
	description, err := openapi3.NewLoader().LoadFromData([]byte(client.Get("/api/openapi.yaml").Body))
	require.NoError(t, err)
	assert.Equal(t, toolsHost+"/autopilot", description.Servers[0].URL)

	assert.Equal(t, "/autopilot/login", location(client.Get("")))
	assert.Equal(t, "/autopilot/login?next=%2Fautopilot%2Fbudgets", location(client.Get("/autopilot/budgets")))
	signedOut := client.With("HX-Request", "true").With("Referer", toolsHost+"/autopilot/settings/keys").Post("/settings/keys", url.Values{})
	assert.Equal(t, "/autopilot/login?next=%2Fsettings%2Fkeys", signedOut.Header.Get("HX-Redirect"))

	for next, want := range map[string]string{
		"/autopilot/budgets":           "/autopilot/autopilot/budgets",
		"/autopilot/autopilot/budgets": "/autopilot/autopilot/budgets",
		"/settings/keys?a=b":           "/autopilot/settings/keys?a=b",
		"/another-tool":                "/autopilot/autopilot/overview",
	} {
		// An older browser sends only Origin, which has no path.
		signedIn := client.With("Origin", toolsHost).Post("/login", url.Values{"email": {owner.User.Email}, "password": {apptest.Password}, "next": {next}})
		assert.Equal(t, want, location(signedIn), next)
		assert.Contains(t, signedIn.Header.Get("Set-Cookie"), "; Path=/autopilot;")
	}

	assert.Equal(t, "/autopilot/autopilot/overview"+org, location(client.Get("/")))
	samePage := client.With("HX-Request", "true").With("HX-Current-URL", toolsHost+"/autopilot/settings/keys"+org).Get("/settings/keys" + org)
	assert.Equal(t, "false", samePage.Header.Get("HX-Push-Url"))

	form := url.Values{ui.TokenField: {"the same click"}, "provider": {"e2b"}, "discount_percent": {"5"}}
	for _, sending := range []string{"first", "replayed"} {
		assert.Equal(t, "/autopilot/settings/prices"+org, location(client.Post("/settings/prices/rate", form)), sending)
	}
}

func TestACookieFromUnderAnEarlierPathHidesNoNewOne(t *testing.T) {
	database := dbtest.SQLite(t)
	before := apptest.Configured(t, database, handlers.Config{PublicURL: toolsHost + "/autopilot"})
	after := apptest.On(t, database)
	login := url.Values{"email": {before.Caller(apptest.Org, account.Owner).User.Email}, "password": {apptest.Password}}

	browser := before.Anonymous().At(before.URL + "/autopilot")
	assert.Regexp(t, `^autopilot\.autopilot=`, browser.Post("/login", login).Header.Get("Set-Cookie"))
	require.NoError(t, before.Accounts.Operator.ResetPassword(t.Context(), login.Get("email"), apptest.Password))

	browser = browser.At(after.URL)
	assert.Regexp(t, `^autopilot=`, browser.Post("/login", login).Header.Get("Set-Cookie"))
	browser.Get("/autopilot/budgets").Page(http.StatusOK)
}
