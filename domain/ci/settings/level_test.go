package settings_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

var workflow = settings.Level{Repository: "acme/api", WorkflowPath: ".github/workflows/ci.yml"}

func TestALevelIsTheSameHoweverItWasPasted(t *testing.T) {
	for _, typed := range []settings.Level{
		{Repository: " Acme/API\n", WorkflowPath: "ci.yml"},
		{Repository: "https://github.com/acme/api", WorkflowPath: "./.github/workflows/ci.yml"},
		{Repository: "https://github.com/acme/api/actions?query=branch", WorkflowPath: " .github/workflows/ci.yml "},
		{Repository: "git@github.com:acme/api.git", WorkflowPath: `.github\workflows\ci.yml`},
		{Repository: "github.com/acme/api/", WorkflowPath: "acme/api/.github/workflows/ci.yml@refs/heads/main"},
		{Repository: "acme/api", WorkflowPath: "https://github.com/acme/api/blob/main/.github/workflows/ci.yml"},
		{Repository: "acme/api", WorkflowPath: "https://github.com/acme/api/blob/main/.github/workflows/ci.yml#L12"},
		{Repository: "acme/api", WorkflowPath: "https://github.com/acme/api/actions/workflows/ci.yml?query=branch%3Amain"},
		{Repository: "acme/api", WorkflowPath: "acme/api/.github/workflows/ci.yml@refs/heads/fix/.github/workflows/other.yml"},
	} {
		level, err := settings.ParseLevel(typed)
		assert.NoError(t, err, typed)
		assert.Equal(t, workflow, level, typed)
	}
}

func TestWhatNamesNoLevelIsRefused(t *testing.T) {
	for typed, field := range map[settings.Level]string{
		{WorkflowPath: "ci.yml"}:                                 "repository",
		{Repository: "api"}:                                      "repository",
		{Repository: "acme/api/tree"}:                            "repository",
		{Repository: "https://gitlab.com/acme/api"}:              "repository",
		{Repository: "a/" + strings.Repeat("b", 300)}:            "repository",
		{Repository: "acme/api", WorkflowPath: "CI"}:             "workflow_path",
		{Repository: "acme/api", WorkflowPath: "scripts/ci.yml"}: "workflow_path",
		{Repository: "acme/api", WorkflowPath: "c\x00i.yml"}:     "workflow_path",
	} {
		_, err := settings.ParseLevel(typed)
		assert.NotEmpty(t, domain.FieldErrorsOf(err).For(field), typed)
	}
}

func TestAWorkflowIsItsWholePath(t *testing.T) {
	const required = "required/123/.github/workflows/ci.yml"
	for text, want := range map[string]string{
		required:                                required,
		required + "@refs/heads/main":           required,
		"required/123/policies/scan.yaml":       "required/123/policies/scan.yaml",
		"dynamic/dependabot/dependabot-updates": "dynamic/dependabot/dependabot-updates",
		"dynamic/github-code-scanning/codeql":   "dynamic/github-code-scanning/codeql",
		".github/workflows/ci.yml@refs/tags/v1": workflow.WorkflowPath,
		// These two are the GITHUB_WORKFLOW_REF of owners that happen to have such names.
		"dynamic/api/.github/workflows/ci.yml@refs/heads/main":  workflow.WorkflowPath,
		"required/api/.github/workflows/ci.yml@refs/heads/main": workflow.WorkflowPath,
	} {
		level, err := settings.ParseLevel(settings.Level{Repository: "acme/api", WorkflowPath: text})
		assert.NoError(t, err, text)
		assert.Equal(t, want, level.WorkflowPath, text)
		assert.Equal(t, want, settings.ReportedWorkflowPath(text), text)
	}
}

func TestAReportedPathOfAnUnknownKindIsKept(t *testing.T) {
	assert.Equal(t, "agents/review", settings.ReportedWorkflowPath("agents/review"))
	assert.Empty(t, settings.ReportedWorkflowPath(""))
}
