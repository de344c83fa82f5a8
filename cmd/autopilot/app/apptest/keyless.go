package apptest

import (
	"testing"
	"time"

	"autopilot/db"
	"autopilot/domain/account"
	"autopilot/domain/ci/connection"
	"autopilot/handlers"
	"autopilot/handlers/api"
	"autopilot/handlers/github/githubtest"
)

// PublicURL is a Keyless server's public address. Nothing calls it, and it is plain HTTP so that a client keeps its cookie.
const PublicURL = "http://autopilot.example.com"

// Keyless is a Server that takes workflows' tokens, with its stand-ins for GitHub.
type Keyless struct {
	*Server
	GitHub *githubtest.Server
	Issuer *githubtest.Issuer
	Config handlers.Config // for another server of the same installation
}

// NewKeyless serves database, with no organization connected yet.
func NewKeyless(t testing.TB, database *db.DB) *Keyless {
	t.Helper()
	k := &Keyless{GitHub: githubtest.Start(t, githubtest.Options{})}
	k.Issuer = githubtest.StartIssuer(t, func() time.Time { return k.clock() })
	k.Config = handlers.Config{PublicURL: PublicURL, GitHubAPIURL: k.GitHub.APIURL, GitHubOIDCIssuer: k.Issuer.URL}
	k.Server = Configured(t, database, k.Config)
	return k
}

// Connect connects an organization to the stand-in's owner with a new token.
func (k *Keyless) Connect(org string, grant githubtest.Grant) error {
	input := connection.TokenInput{Owner: "acme", Token: k.GitHub.NewToken(grant)}
	return k.CI.Connection.ConnectToken(k.t.Context(), k.Caller(org, account.Owner), input)
}

// Exchange sends a workflow's token.
func (s *Server) Exchange(token string) Response {
	s.t.Helper()
	return s.Anonymous().Post(api.WorkflowTokenPath, map[string]string{"token": token})
}

// Workflow returns a client with the key of a workflow.
func (k *Keyless) Workflow(claims githubtest.Claims) *Client {
	k.t.Helper()
	var key struct{ Token string }
	k.Exchange(k.Issuer.Token(PublicURL, claims)).Into(&key)
	return k.Anonymous().With("X-API-Key", key.Token)
}
