package api_test

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/domain/account"
	"autopilot/handlers/api"
)

const configPath = api.TenantPath + api.ConfigPath

// configClient calls the routes of settings as code, with a key that has only settings:write.
type configClient struct {
	*apptest.Client
}

func newConfigClient(s *apptest.Server, org string) configClient {
	return configClient{s.KeyIn(org, account.ScopeSettingsWrite)}
}

func (c configClient) export() string {
	var export api.ConfigFile
	c.Get(configPath).Into(&export)
	return export.File
}

func (c configClient) send(route, file string, prune bool) apptest.Response {
	return c.Post(fmt.Sprintf("%s/%s?prune=%t", configPath, route, prune), file)
}

func (c configClient) diff(file string, prune bool) (outcome api.ConfigOutcome) {
	c.send("diff", file, prune).Into(&outcome)
	return outcome
}

// apply also requires that a diff foretold it, and finds nothing after it.
func (c configClient) apply(t require.TestingT, file string, prune bool) (outcome api.ConfigOutcome) {
	foretold := c.diff(file, prune)
	c.send("apply", file, prune).Into(&outcome)
	require.Equal(t, foretold, outcome)
	require.Empty(t, c.diff(file, prune).Changes)
	return outcome
}

// mistakes returns the message with which both a diff and an apply refuse a file.
func (c configClient) mistakes(t require.TestingT, file string, prune bool) string {
	message := c.send("apply", file, prune).Refused(http.StatusBadRequest)
	require.Equal(t, message, c.send("diff", file, prune).Refused(http.StatusBadRequest))
	return message
}

// sampleConfig has something of every kind, as an export writes it.
func sampleConfig(t testing.TB) string {
	file, err := os.ReadFile("../configfile/testdata/settings.yml")
	require.NoError(t, err)
	return string(file)
}

func summarizeChanges(changes []api.ConfigChange) (lines []string) {
	for _, change := range changes {
		line := fmt.Sprintf("%s %s %s", change.Action, change.Section, change.Name)
		for _, field := range change.Fields {
			if change.Action == "update" {
				line += fmt.Sprintf(", %s %v>%v", field.Field, field.From, field.To)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// auditOf returns an organization's changes to settings, without their times and authors.
func auditOf(t testing.TB, database *db.DB, orgID string) []string {
	rows, err := db.Select[string](t.Context(), database, "read the audit log", `
		SELECT area || '|' || subject || '|' || field || '|' || from_value || '|' || to_value FROM changes
		WHERE org_id = ? AND area IN ('sandboxes', 'ci', 'budgets')`, orgID)
	require.NoError(t, err)
	return rows
}
