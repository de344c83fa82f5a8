package forms_test

import (
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

// holdSaves keeps every POST of a tab on the wire, as a slow link does, until release is called.
func holdSaves(t *testing.T, tab *harness.Tab) (held <-chan struct{}, release func()) {
	arrived := make(chan struct{}, 10)
	released := make(chan struct{})
	require.NoError(t, tab.Page.Route("**/*", func(route playwright.Route) {
		go func() {
			if route.Request().Method() == http.MethodPost {
				arrived <- struct{}{}
				<-released
			}
			_ = route.Continue() // The page may have closed since.
		}()
	}))
	return arrived, sync.OnceFunc(func() { close(released) })
}

func named(tab *harness.Tab, role playwright.AriaRole, name string) playwright.Locator {
	return tab.Page.GetByRole(role, playwright.PageGetByRoleOptions{Name: name, Exact: new(true)})
}

func TestADoubleClickActsOnce(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()

	// Without JavaScript a second click sends the form again, and the browser shows the second answer.
	link := server.Printed(`http://\S+(/setup/\S+)`)
	client := apptest.NewClient(t, server.URL)
	values := hiddenFields(client.Get(link).Page(http.StatusOK).Selection)
	for name, value := range map[string]string{"email": "owner@acme.example", "password": apptest.Password, "org": apptest.Org} {
		values.Set(name, value)
	}
	var clicks sync.WaitGroup
	for range 4 {
		clicks.Go(func() {
			response := apptest.NewClient(t, server.URL).Post(link, values)
			assert.Equal(t, http.StatusSeeOther, response.Status, response.Body)
			assert.NotEmpty(t, response.Header.Get("Set-Cookie"), "whichever answer the browser keeps signs it in")
		})
	}
	clicks.Wait()

	tab := server.Open().SignIn("owner@acme.example", apptest.Password)
	tab.Go("/settings/keys")
	tab.Fill("Name", "Reports")
	tab.Check("focus:read")
	held, release := holdSaves(t, tab)
	require.NoError(t, named(tab, "button", "Create key").Dblclick())
	<-held
	release()
	server.WithKey(tab.Snippet("New key")).Get("/api/v1/tenant").Data()

	keys, err := named(tab, "button", "Revoke").Count()
	require.NoError(t, err)
	require.Equal(t, 1, keys)
}

func TestALinkClickedDuringASaveWaitsForIt(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open().SignIn(server.AddUser(account.Owner), apptest.Password)

	saveAndLeave := func(zone string) {
		tab.Go("/settings/organization")
		tab.Fill("Time zone", zone)
		held, release := holdSaves(t, tab)
		require.NoError(t, named(tab, "button", "Save").Click())
		<-held
		require.NoError(t, named(tab, "link", "Members").Click())
		release()
	}

	saveAndLeave("Mars/Olympus")
	tab.Sees("That did not go through")
	tab.Holds("Time zone", "Mars/Olympus")

	saveAndLeave("Asia/Kolkata")
	tab.Sees("Invite someone")
	tab.Go("/settings/organization")
	tab.Holds("Time zone", "Asia/Kolkata")
}

func TestASaveKeepsTheFocusAndAnotherAdminsChange(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open().SignIn(server.AddUser(account.Owner), apptest.Password)
	other := server.SignedIn(server.AddUser(account.Admin))
	rename := func(name, zone string) {
		require.Equal(t, http.StatusSeeOther, other.Post("/settings/organization", url.Values{"name": {name}, "time_zone": {zone}}).Status)
	}

	tab.Go("/settings/organization")
	rename("Acme", "Asia/Kolkata")
	tab.Fill("Name", "Acme Labs")
	tab.Click("Save")
	tab.Holds("Name", "Acme Labs")
	tab.Holds("Time zone", "Asia/Kolkata")
	require.Equal(t, "Save", tab.Text(tab.Page.Locator(":focus")))

	rename("Acme Group", "Asia/Kolkata")
	tab.Fill("Name", "Acme Works")
	tab.Click("Save")
	tab.Sees("Name: was changed by someone else", "Theirs is Acme Group")
	tab.Holds("Name", "Acme Works")
	tab.Audit("conflict")
	tab.Click("Save")
	tab.Sees("Organization saved.")
	tab.Holds("Name", "Acme Works")
}

func TestWhatIsTypedDuringASaveIsKept(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open().SignIn(server.AddUser(account.Owner), apptest.Password)
	tab.Go("/settings/organization")
	tab.Fill("Name", "Acme Labs")

	held, release := holdSaves(t, tab)
	require.NoError(t, named(tab, "button", "Save").Click())
	<-held
	require.NoError(t, tab.Field("Time zone").Fill("Asia/Tokyo"))
	release()
	tab.Sees("Organization saved.")
	tab.Holds("Time zone", "Asia/Tokyo")
}
