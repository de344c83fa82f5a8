package main

import (
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"
)

func parseServe(t *testing.T, flags ...string) serveCommand {
	t.Helper()
	var parsed commands
	parser, err := kong.New(&parsed, parserOptions(t.Context())...)
	require.NoError(t, err)
	_, err = parser.Parse(append([]string{"serve"}, flags...))
	require.NoError(t, err)
	return parsed.Serve
}

func TestAnEmptyVariableLeavesAFlagItsDefault(t *testing.T) {
	want := parseServe(t)
	for _, name := range []string{"ADDR", "LOG_FORMAT", "LOG_LEVEL", "REQUEST_TIMEOUT", "GITHUB_API_URL", "OIDC_GROUPS_CLAIM", "OIDC_SIGN_IN_LIFETIME"} {
		t.Setenv("AUTOPILOT_"+name, "")
	}
	require.Equal(t, want, parseServe(t))

	t.Setenv("AUTOPILOT_OIDC_GROUPS_CLAIM", "roles")
	require.Equal(t, "roles", parseServe(t).GroupsClaim)
	t.Setenv("AUTOPILOT_DB", "")
	require.Empty(t, parseServe(t).DB)
}

func TestAnEmptyGroupsClaimIsTheUsualOne(t *testing.T) {
	serve := parseServe(t, "--oidc-issuer=https://login.example.com", "--oidc-client-id=x", "--oidc-map=group:a=Acme:owner", "--oidc-groups-claim", " ")
	setup, err := serve.parseSSO()
	require.NoError(t, err)
	require.Equal(t, "groups", setup.provider.GroupsClaim)
}
