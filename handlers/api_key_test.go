package handlers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

const proxyToken = "Bearer eyJhbGciOiJSUzI1NiJ9.e30.c2ln"

func TestAKeyWorksAsABearerToken(t *testing.T) {
	s := apptest.New(t)
	secret := s.Key(account.ScopeRead).Header.Get("X-API-Key")
	for _, scheme := range []string{"Bearer ", "bearer ", " BEARER   ", "Bearer\t"} {
		assert.Equal(t, "Acme", s.Anonymous().With("Authorization", scheme+secret+" ").Get(tenantPath).Data()["name"], scheme)
	}

	bearer := s.Anonymous().With("Authorization", "Bearer "+secret)
	assert.Contains(t, bearer.Post(eventsPath, "{}").Refused(http.StatusForbidden), "sandbox:route")
	assert.Regexp(t, "^/login", bearer.Get("/settings/keys").Header.Get("Location"), "a key opens no page")

	for _, value := range []string{"Bearer", "Bearer ap_madeup", "Basic " + secret, secret, proxyToken} {
		message := s.Anonymous().With("Authorization", value).Get(tenantPath).Refused(http.StatusUnauthorized)
		assert.Contains(t, message, "Authorization: Bearer", value)
	}
}

func TestAnAuthorizationHeaderDoesNotDisplaceOtherCredentials(t *testing.T) {
	s := apptest.New(t)
	rivalsKey := "Bearer " + s.KeyIn("Rival").Header.Get("X-API-Key")
	for _, value := range []string{proxyToken, "Basic dXNlcjpwYXNz", rivalsKey} {
		assert.Equal(t, "Acme", s.Key().With("Authorization", value).Get(tenantPath).Data()["name"], value)
	}
	s.Anonymous().With("X-API-Key", "ap_madeup").With("Authorization", rivalsKey).Get(tenantPath).Refused(http.StatusUnauthorized)

	behindProxy := s.SignedIn(account.Admin).With("Authorization", proxyToken)
	assert.Equal(t, "Acme", behindProxy.Get(tenantPath).Data()["name"])
	behindProxy.Get("/settings/keys").Page(http.StatusOK)
}
