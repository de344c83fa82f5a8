package github_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/connection"
	"autopilot/handlers/github"
)

func TestParseAPIURL(t *testing.T) {
	for typed, want := range map[string]string{
		"'HTTPS://API.GitHub.com/'":       "https://api.github.com",
		"github.com/acme":                 "https://api.github.com",
		"acme.ghe.com":                    "https://api.acme.ghe.com",
		"git.example.com":                 "https://git.example.com/api/v3",
		"https://git.example.com/api/v3/": "https://git.example.com/api/v3",
		"http://127.0.0.1:8000":           "http://127.0.0.1:8000",
		"ftp://git.example.com":           "",
		"https://me:pw@git.example.com":   "",
	} {
		got, err := github.ParseAPIURL(typed)
		require.Equal(t, want, got, typed)
		require.Equal(t, want == "", err != nil, typed)
	}
}

func openSource(t *testing.T, handler http.HandlerFunc) connection.Source {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	owner := connection.Account{Login: "acme", Organization: true}
	return github.NewClient(server.URL, time.Now).Open(connection.Connection{Owner: owner, Token: "github_pat_secret"})
}

func TestCredentialsFollowNoLinkOrRedirect(t *testing.T) {
	var calls atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(elsewhere.Close)

	listing, err := openSource(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("page") == "2" {
			fmt.Fprint(w, `[{"id": 2, "full_name": "acme/b", "html_url": "https://git.example.com/acme/b"}]`)
			return
		}
		w.Header().Set("Link", `<`+elsewhere.URL+`/repos?page=2>; rel="next"`)
		fmt.Fprint(w, `[{"id": 1, "full_name": "acme/a", "private": false, "html_url": "https://github.com/acme/a"}]`)
	}).Repositories(t.Context())
	require.NoError(t, err)
	require.Equal(t, []connection.Repository{
		{ID: 1, Name: "acme/a", Host: "github.com"},
		{ID: 2, Name: "acme/b", Host: "git.example.com", Private: true},
	}, listing.Repositories)

	err = openSource(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) }).Ping(t.Context())
	require.ErrorContains(t, err, "302")
	require.Zero(t, calls.Load())
}

func TestAnErrorQuotesNothingOfTheAnswer(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusForbidden, http.StatusBadGateway} {
		_, err := openSource(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"message": %q}`, r.Header.Get("Authorization"))
		}).Repositories(t.Context())
		require.Error(t, err)
		require.NotContains(t, fmt.Sprintf("%v %#v", err, err), "secret")
	}
}
