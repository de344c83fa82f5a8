package connection_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
)

func TestParseOwner(t *testing.T) {
	for _, typed := range []string{
		"acme", " ACME\n", "@Acme", `"acme"`, "acme/api", "github.com/acme", "https://github.com/Acme/", "https://github.com/acme?tab=repositories",
		"https://github.com/orgs/acme/repositories", "git@github.com:acme/api.git", "http://127.0.0.1:8000/acme",
	} {
		var problems domain.FieldErrors
		require.Equal(t, "acme", connection.ParseOwner(typed, &problems), typed)
		require.Empty(t, problems, typed)
	}
	for _, typed := range []string{"", "@", "Acme Inc", "..", "https://github.com/", "ghp_0123456789"} {
		var problems domain.FieldErrors
		connection.ParseOwner(typed, &problems)
		require.NotEmpty(t, problems.For("owner"), typed)
	}
}
