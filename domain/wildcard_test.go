package domain_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
)

func TestAWildcardStandsForAnyRunOfCharacters(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"test", "test", true},
		{"test", "tests", false},
		{"*", "", true},
		{"runs-on=*/runner=8cpu", "runs-on=12/spot=no/runner=8cpu", true},
		{"runs-on=*/runner=8cpu", "runs-on=12/runner=8cpu-arm", false},
		{"a*b*c", "a-c-b-c", true},
		{"a*b*c", "a-c", false},
		{"ab*ba", "aba", false},
		{"[a]?*", "[a]?", true},
	} {
		require.Equal(t, c.want, domain.MatchWildcard(c.pattern, c.text), c)
	}
}
