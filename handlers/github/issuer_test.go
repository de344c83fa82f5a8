package github

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheIssuerAndTheHostFollowTheAPI(t *testing.T) {
	for apiURL, want := range map[string]struct{ issuer, host string }{
		DefaultAPIURL:                     {"https://token.actions.githubusercontent.com", "github.com"},
		"https://api.acme.ghe.com":        {"https://token.actions.acme.ghe.com", "acme.ghe.com"},
		"https://git.example:8443/api/v3": {"https://git.example:8443/_services/token", "git.example"},
		// A server that is pointed at a stand-in never asks the real issuer.
		"http://127.0.0.1:9000/api/v3": {"http://127.0.0.1:9000/_services/token", "github.com"},
		"http://localhost:9000":        {"http://localhost:9000/_services/token", "github.com"},
	} {
		assert.Equal(t, want.issuer, DefaultIssuer(apiURL))
		assert.Equal(t, want.host, hostsOf(want.issuer, apiURL)[0], apiURL)
	}
}

func TestTheIssuerNamesTheHostBehindAProxy(t *testing.T) {
	for issuer, host := range map[string]string{
		"https://token.actions.githubusercontent.com/enterprise": "github.com",
		"https://token.actions.acme.ghe.com/acme":                "acme.ghe.com",
		"https://git.example/_services/token":                    "git.example",
	} {
		assert.Equal(t, []string{host}, hostsOf(issuer, "https://proxy.example/api/v3"))
	}
}

func TestParseIssuer(t *testing.T) {
	issuer, err := ParseIssuer(" HTTPS://Token.Actions.GitHubUserContent.com:443/Acme/ ")
	assert.NoError(t, err)
	assert.Equal(t, "https://token.actions.githubusercontent.com/Acme", issuer)

	for _, text := range []string{"git.example", "ftp://git.example", "https://", "https://me@git.example", "https://git.example?a=b"} {
		_, err := ParseIssuer(text)
		assert.Error(t, err, text)
	}
}
