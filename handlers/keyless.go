package handlers

import (
	"autopilot/domain/ci/keyless"
	"autopilot/handlers/github"
)

// newKeyless returns the service of workflows' keys. It issues none without a public address: a request's own would let a token
// that was meant for another server be used here.
func newKeyless(config Config, services Services) *keyless.Service {
	var verifier keyless.Verifier
	if config.PublicURL != "" && config.GitHubOIDCIssuer != "" {
		verifier = github.NewTokenVerifier(config.GitHubOIDCIssuer, config.GitHubAPIURL, config.PublicURL, services.Now)
		services.CI.Connection.EnableKeyless()
	}
	return keyless.NewService(services.CI.Connection, verifier, config.CookieSecret, services.Now)
}
