package handlers_test

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers"
)

const tenantPath = "/api/v1/tenant"

func login(email, password string) url.Values {
	return url.Values{"email": {email}, "password": {password}}
}

func TestSignIn(t *testing.T) {
	s := apptest.New(t)
	email := s.Caller(apptest.Org, account.Member).User.Email

	for _, form := range []url.Values{login(email, "wrong password"), login("nobody@example.com", apptest.Password), {}} {
		response := s.Anonymous().Post("/login", form)
		require.Equal(t, http.StatusUnauthorized, response.Status)
		require.Empty(t, response.Header.Get("Set-Cookie"))
		require.NotContains(t, response.Body, apptest.Password)
	}

	client := s.Anonymous()
	response := client.Post("/login", login(" "+strings.ToUpper(email), apptest.Password))
	require.Equal(t, http.StatusSeeOther, response.Status)
	require.Contains(t, response.Header.Get("Set-Cookie"), "HttpOnly; SameSite=Lax")
	require.Equal(t, apptest.Org, client.Get(tenantPath).Data()["name"])
}

func TestSignInGoesOnOnlyToOurOwnPages(t *testing.T) {
	s := apptest.New(t)
	form := login(s.Caller(apptest.Org, account.Member).User.Email, apptest.Password)
	for next, want := range map[string]string{
		"/autopilot/ci?range=7d": "/autopilot/ci?range=7d",
		"//example.com":          "/autopilot/overview",
		`/\example.com`:          "/autopilot/overview",
		"https://example.com":    "/autopilot/overview",
	} {
		form.Set("next", next)
		require.Equal(t, want, s.Anonymous().Post("/login", form).Header.Get("Location"))
	}
}

func TestASignInEndsInTheDatabase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		email := s.Caller(apptest.Org, account.Member).User.Email
		signIn := func(password string) (browser, copyOfCookie *apptest.Client) {
			browser = s.Anonymous()
			cookie, _, _ := strings.Cut(browser.Post("/login", login(email, password)).Header.Get("Set-Cookie"), ";")
			copyOfCookie = s.Anonymous().With("Cookie", cookie)
			copyOfCookie.Get(tenantPath).Data()
			return browser, copyOfCookie
		}

		browser, copied := signIn(apptest.Password)
		browser.Post("/logout", nil)
		copied.Get(tenantPath).Refused(http.StatusUnauthorized)

		browser, copied = signIn(apptest.Password)
		page := browser.Post("/settings/account", url.Values{"current_password": {"a guess"}, "password": {"short"}}).Page(http.StatusUnprocessableEntity)
		require.Equal(t, 2, page.Find("[aria-invalid]").Length())
		browser.Post("/settings/account", url.Values{"current_password": {apptest.Password}, "password": {"another password"}})
		browser.Get(tenantPath).Data()
		copied.Get(tenantPath).Refused(http.StatusUnauthorized)

		_, copied = signIn("another password")
		s.SetNow(time.Now().Add(account.SignInLifetime + time.Minute))
		copied.Get(tenantPath).Refused(http.StatusUnauthorized)
	})
}

func TestWrongPasswordsAreLimitedByTheirRealAddress(t *testing.T) {
	_, loopback, err := net.ParseCIDR("127.0.0.0/8")
	require.NoError(t, err)
	for name, test := range map[string]struct {
		proxies       []*net.IPNet
		fromElsewhere int
	}{
		"X-Forwarded-For is anyone's to write": {nil, http.StatusTooManyRequests},
		"unless a trusted proxy wrote it":      {[]*net.IPNet{loopback}, http.StatusSeeOther},
	} {
		t.Run(name, func(t *testing.T) {
			s := apptest.Configured(t, dbtest.SQLite(t), handlers.Config{TrustedProxies: test.proxies})
			s.SetNow(time.Now())
			email := s.Caller(apptest.Org, account.Owner).User.Email
			guesser := s.Anonymous().With("X-Forwarded-For", "192.0.2.1")
			for guess := range 10 {
				require.Equal(t, http.StatusUnauthorized, guesser.Post("/login", login(email, fmt.Sprint(guess))).Status)
			}
			right := login(email, apptest.Password)
			require.Equal(t, http.StatusTooManyRequests, guesser.Post("/login", right).Status)
			require.Equal(t, test.fromElsewhere, guesser.With("X-Forwarded-For", "192.0.2.2").Post("/login", right).Status)

			s.SetNow(s.Now().Add(time.Minute))
			require.Equal(t, http.StatusSeeOther, guesser.Post("/login", right).Status)
		})
	}
}

func TestTheFirstOwnerIsCreatedOnce(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		s := apptest.On(t, database)
		token, err := s.Accounts.Setup.NewLink(t.Context())
		require.NoError(t, err)
		form := url.Values{"org": {"Acme"}, "email": {"owner@example.com"}, "password": {apptest.Password}}
		client := s.Anonymous()

		require.Equal(t, http.StatusNotFound, client.Post("/setup/guess", form).Status)
		require.Equal(t, 3, client.Post("/setup/"+token, nil).Page(http.StatusUnprocessableEntity).Find("[aria-invalid]").Length())
		require.Equal(t, http.StatusSeeOther, client.Post("/setup/"+token, form).Status)
		require.Equal(t, "Acme", client.Get(tenantPath).Data()["name"])

		form.Set("email", "second@example.com")
		require.Equal(t, http.StatusNotFound, s.Anonymous().Post("/setup/"+token, form).Status)
		token, err = s.Accounts.Setup.NewLink(t.Context())
		require.NoError(t, err)
		require.Empty(t, token)
	})
}

func TestEveryPasswordFormSaysWhenToTryAgain(t *testing.T) {
	s := apptest.New(t)
	s.SetNow(time.Now())
	rival := s.SignedInTo("Rival", account.Owner)
	email := apptest.Email("Rival", account.Owner)
	invitation := invite(s, s.SignedIn(account.Owner), email, "member")
	for range 10 {
		s.Anonymous().Post("/login", login(email, "a wrong guess"))
	}

	form := url.Values{"email": {email}, "password": {apptest.Password}, "current_password": {apptest.Password}}
	for path, status := range map[string]int{
		"/login":            http.StatusTooManyRequests,
		invitation:          http.StatusUnprocessableEntity,
		"/settings/account": http.StatusUnprocessableEntity,
	} {
		response := rival.Post(path, form)
		page := response.Page(status)
		require.Contains(t, page.Find("main [role=alert]").Text(), "Try again in 60 seconds.", path)
		require.NotZero(t, page.Find("form [type=password]").Length(), path)
		require.Equal(t, 1, page.Find(`form [value="`+email+`"]`).Length(), path)
		require.Equal(t, "60", response.Header.Get("Retry-After"), path)
	}
}

func TestSigningInLeadsBackToTheOrganization(t *testing.T) {
	s := apptest.New(t)
	email := s.Caller(apptest.Org, account.Owner).User.Email
	org := "?org=" + join(t, s, email, "Beta").ID
	for want, refusal := range map[string]apptest.Response{
		"/" + org:                 s.Anonymous().Get("/" + org),
		"/settings/members" + org: s.Anonymous().Get("/settings/members" + org),
		"/settings/keys" + org:    s.Anonymous().With("Referer", s.URL+"/settings/keys"+org).Post("/settings/keys/x/revoke"+org, nil),
	} {
		form := login(email, apptest.Password)
		form.Set("next", s.Anonymous().Get(refusal.Header.Get("Location")).Page(http.StatusOK).Find("[name=next]").AttrOr("value", ""))
		require.Equal(t, want, s.Anonymous().Post("/login", form).Header.Get("Location"))
	}
}

func TestAMissingPageIsExplainedInPlainWords(t *testing.T) {
	page := apptest.New(t).SignedIn(account.Member).Get("/settings/nothing").Page(http.StatusNotFound)
	require.Contains(t, page.Find("main").Text(), "There is no page at /settings/nothing.")
	require.NotRegexp(t, "method|GET", page.Find("main").Text())
}
