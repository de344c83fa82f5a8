package citab

import (
	"autopilot/domain/ci/connection"
	"autopilot/views/ui"
)

// The addresses of the connection to GitHub.
const (
	GitHubPath = SetupPath + "/github"
	ImportPath = GitHubPath + "/import"
)

// CanGitHubReach reports whether the GitHub that has an API might be able to call this server. One on a private network might.
func CanGitHubReach(server, apiURL string) bool {
	return !ui.IsPrivateURL(server) || ui.IsPrivateURL(apiURL)
}

// InstallURL is GitHub's page for installing an App, and for changing its repositories later.
func InstallURL(app connection.AppInfo) string {
	return app.HTMLURL + "/installations/new"
}

var importBadges = map[connection.State]struct {
	tone ui.Tone
	text string
}{
	connection.Running: {ui.Info, "Importing"},
	connection.Waiting: {ui.Warn, "Waiting"},
	connection.Done:    {ui.Good, "Imported"},
	connection.Failed:  {ui.Bad, "Stopped"},
}

// importPolling makes the progress ask for itself again, for as long as it can change with nobody's help.
func importPolling(state connection.State, address string) map[string]any {
	interval, changes := map[connection.State]string{connection.Running: "2s", connection.Waiting: "10s"}[state]
	if !changes {
		return nil
	}
	return map[string]any{"hx-get": address, "hx-trigger": "every " + interval, "hx-target": "this", "hx-swap": "outerHTML", "hx-sync": "this:drop"}
}

// namedForm gives a form an id, since both ways of connecting have a field for the owner.
func namedForm(form ui.Form, id string, owner connection.Account) ui.Form {
	if form.Values == nil {
		form = ui.NewForm("owner", owner.Login)
	}
	form.ID = id
	return form
}

// appForm starts empty for a personal account, which is how the form names one.
func (v SetupView) appForm(owner connection.Account) ui.Form {
	if !owner.Organization {
		owner = connection.Account{}
	}
	return namedForm(v.AppForm, "app", owner)
}
