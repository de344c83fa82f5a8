package jobname_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/jobname"
)

func TestAFileGivesOnlyNamesThatClaimNoOtherJob(t *testing.T) {
	file := jobname.File{
		{Key: "Web", DisplayName: "Browser tests"},
		{Key: "unit", DisplayName: "Test ${{ matrix.os }}"},
		{Key: "docs", DisplayName: "Test docs"},
	}
	require.Equal(t, map[string]string{"web": "Browser tests"}, file.DisplayNames("route", []string{"web", "unit"}))

	file = append(file, jobname.Definition{Key: "checks", Calls: true})
	require.Empty(t, file.DisplayNames("route", []string{"web"}), "the keys may be the called workflow's")
}
