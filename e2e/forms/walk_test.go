// Package forms_test walks every form that the server has, in a browser. It finds the forms by following links and works out
// what to type by trying examples, so a new form is covered without being listed. If the walk cannot find a new form, add the
// data that makes it appear to seed. If it cannot fill one, give the field a placeholder that is a valid example.
package forms_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

// formless lists the routes that take a form which the walk cannot meet, with the reason.
var formless = map[string]string{
	"/setup/:token":             "it exists only before the first user does; TestADoubleClickActsOnce covers it",
	"/login/sso/link":           "only a provider's answer leads to it; TestLinkingKeepsAnAccountWholeOnlyWithItsPassword covers it",
	"/settings/prices/discount": "only pages of release 0.1 post to it",
	"/settings/prices/own":      "only pages of release 0.1 post to it",
}

// receiverURL is the only address that the walk gives a server to post to.
var receiverURL string

// hub is the only GitHub that the walk's servers call, and hubToken is a token that it accepts.
var (
	hub      *githubtest.Server
	hubToken string
)

func TestMain(m *testing.M) {
	hub = githubtest.New(githubtest.Options{})
	defer hub.Close()
	hub.AddRepository(githubtest.Repository{Name: "docs"})
	hub.SetFile("api", ".github/workflows/ci.yml", "on: push\njobs:\n  test:\n    runs-on: ubuntu-24.04\n")
	// A repository that cannot be read makes the button for trying again appear.
	hub.Deny("private", http.StatusNotFound)
	hubToken = hub.NewToken(githubtest.Grant{Writes: []string{githubtest.Contents, githubtest.PullRequests, githubtest.Workflows}})

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	receiverURL = receiver.URL
	harness.Main(m)
}

func TestEveryForm(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	buttons := site.distinctButtons()

	for _, route := range site.formRoutes {
		found := slices.ContainsFunc(buttons, func(b button) bool { return b.form.route == route })
		_, excused := formless[route]
		assert.NotEqual(t, excused, found, "POST %s: either a page must have a form for it, or it must be listed as formless", route)
	}

	edits := map[*page]otherAdminsEdit{}
	for _, b := range buttons {
		if _, done := edits[b.form.page]; !done {
			database := dbtest.SQLitePath(t)
			t.Run("another admin edits "+site.routeOf(http.MethodGet, b.form.page.address), func(t *testing.T) {
				edits[b.form.page] = editEverything(site.serve(t, site.database), b.form.page, database)
			})
		}

		edit := edits[b.form.page]
		t.Run(b.String(), func(t *testing.T) {
			t.Parallel()
			if b.form.hasFile() {
				checkUpload(site.serve(t, site.database), b)
				return
			}
			checkOneSave(site.serve(t, site.database), b)
			if len(edit.fields) > 0 {
				checkOlderPage(site.serve(t, edit.database), b, edit)
			}
		})
	}
}

// checkOneSave sends a form while another tab has switched to another organization.
func checkOneSave(s *session, b button) {
	t := s.t
	before := s.snapshot()

	for _, unreadable := range []string{"&a=5%", "&a=1;b=2", "&a=%00"} {
		response := s.client.Post(b.form.action, b.form.values().Encode()+unreadable)
		require.Equal(t, http.StatusBadRequest, response.Status, "a form with %q in it cannot be read", unreadable)
	}
	require.Equal(t, before, s.snapshot(), "a form that cannot be read changes nothing")

	sent := b.form.solve(asShown, func(values url.Values) outcome {
		result := s.press(b, values)
		if !result.accepted() {
			require.Equal(t, before, s.snapshot(), "a refused form changes nothing")
		}
		return result
	})
	require.True(t, sent.accepted(), "no example was accepted; the last try got %d and marked %v", sent.status, sent.invalid)
	after := s.snapshot()
	require.Equal(t, before.of(s.otherOrg), after.of(s.otherOrg), "the form acts in the organization that its page shows")

	again := s.client.Post(b.form.action, sent.body)
	require.Equal(t, sent.status, again.Status, "a second click gets the first one's answer")
	require.Equal(t, after, s.snapshot(), "a second click changes nothing")
}

// checkOlderPage sends a form from a page that was opened before another admin changed every stored field on it.
func checkOlderPage(s *session, b button, edit otherAdminsEdit) {
	t := s.t
	if name, typed, found := edit.conflictingChange(b.form); found {
		before := s.snapshot()
		values := b.form.values()
		values[name] = typed

		result := s.press(b, values)
		require.Contains(t, result.invalid, name, "a field that both admins changed is a conflict")
		s.tab.Sees("changed by someone else")
		require.Equal(t, typed, s.shownPage().fields()[b.form.fieldKey(name)], "what was typed is kept")
		require.Equal(t, before, s.snapshot(), "a conflict changes nothing")
	}

	b.form.solve(asShown, func(values url.Values) outcome { return s.press(b, values) })
	for key, value := range s.reload(b.form.page).fields() {
		if theirs, edited := edit.fields[key]; edited {
			assert.Equal(t, theirs, value, "the other admin's change to %s is kept", key)
		}
	}
}

// otherAdminsEdit is the state after someone has changed every field of a page.
type otherAdminsEdit struct {
	database string
	// fields holds the new value of each field that turned out to be stored, which is to say that a reload shows it.
	fields map[fieldKey][]string
}

func editEverything(other *session, p *page, saveAs string) otherAdminsEdit {
	for _, f := range p.forms {
		// A new password or a lower role would keep the walker from going on.
		if len(f.controls) == 0 || f.hasPassword() || strings.Contains(f.action, other.userID) || f.route == "/switch" {
			continue
		}
		f.solve(allChanged, func(values url.Values) outcome { return other.post(f, values) })
	}

	shown := p.fields()
	edit := otherAdminsEdit{database: saveAs, fields: map[fieldKey][]string{}}
	for key, value := range other.reload(p).fields() {
		if old, existed := shown[key]; existed && !slices.Equal(old, value) {
			edit.fields[key] = value
		}
	}
	other.backUp(saveAs)
	return edit
}

// conflictingChange finds a stored field of the form, and a value for it that is neither the old one nor the other admin's.
func (e otherAdminsEdit) conflictingChange(f *form) (name string, value []string, found bool) {
	for _, c := range f.controls {
		theirs, edited := e.fields[f.fieldKey(c.name)]
		third := slices.IndexFunc(c.examples, func(example []string) bool { return !slices.Equal(example, theirs) })
		if edited && third >= 0 {
			return c.name, c.examples[third], true
		}
	}
	return "", nil, false
}
