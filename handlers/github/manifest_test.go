package github_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/connection"
	"autopilot/handlers/github"
)

func TestAManifestGoesToThePagesOfTheAPIsGitHub(t *testing.T) {
	plan := connection.AppPlan{AppInput: connection.AppInput{Owner: "acme"}, State: "S"}
	for api, pages := range map[string]string{
		"https://api.github.com":               "https://github.com",
		"https://api.octo.ghe.com":             "https://octo.ghe.com",
		"https://git.acme.example:8443/api/v3": "https://git.acme.example:8443",
		"https://api.acme.example/api/v3":      "https://api.acme.example",
	} {
		action, _ := github.ManifestForm(api, plan, github.AppURLs{})
		assert.Equal(t, pages+"/organizations/acme/settings/apps/new?state=S", action)
	}
}

func TestAnAppsNameFitsGitHubsLimit(t *testing.T) {
	plan := connection.AppPlan{AppInput: connection.AppInput{Owner: strings.Repeat("a", 39)}}
	_, field := github.ManifestForm("https://api.github.com", plan, github.AppURLs{})

	var manifest struct{ Name string }
	require.NoError(t, json.Unmarshal([]byte(field), &manifest))
	assert.Len(t, manifest.Name, 34)
}
