package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

// listedIDs returns the sandbox id of each row of History.
func listedIDs(page *goquery.Document) []string {
	return attributes(cardRows(page, "History").Find("td:first-child a"), "title")
}

// openSandbox follows the first row of a page of History.
func (m sandboxTeam) openSandbox(history string) (path string, page *goquery.Document) {
	m.t.Helper()
	path = cardRows(m.page(history), "History").Find("td:first-child a").AttrOr("href", "")
	return path, m.page(path)
}

// actionOf returns where the form with a button posts to, or "" if the page has no such form.
func actionOf(page *goquery.Document, button string) string {
	return page.Find(`form:has(button:contains("`+button+`"))`).AttrOr("action", "")
}

func TestAHistoryRowIsOneRun(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(
		eventAt("started", "e2b", "notebook", "11-20T01:00"),
		eventAt("paused", "e2b", "notebook", "11-20T01:30"),
		eventAt("resumed", "e2b", "notebook", "11-20T05:30"),
		eventAt("stopped", "e2b", "notebook", "11-20T06:00"),
	)

	page := m.page(historyPage)
	require.Contains(t, shown(page.Find("#tile-sandboxes")), "1 Started in the period; 2 runs")
	require.Equal(t, "$0.1656", tileFigure(page, "estimated-cost"))
	rows := cellTexts(cardRows(page, "History"))
	require.Len(t, rows, 2)
	require.Regexp(t, `run 2.*30 min\s*\$0.0828$`, rows[0])
	require.Regexp(t, `run 1.*30 min\s*Paused\s*\$0.0828$`, rows[1])

	_, own := m.openSandbox(historyPage)
	require.Contains(t, own.Text(), "2 runs, 1 h, $0.1656.")
	require.Empty(t, actionOf(own, "End run"), "no end is in doubt")
}

func TestASandboxsTotalSaysUpToWhileItAssumesAFullyBusyCPU(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("vercel", "a", "11-20", "size_class", "md")...)

	_, page := m.openSandbox(historyPage)
	require.Contains(t, page.Text(), "1 run, 1 h, up to $0.3408.")
}

func TestHistoryIsSearchedAndFiltered(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("modal", "sb-Trainer-7", "11-20", "gpu", "h100:2")...)
	m.ingest(anHour("daytona", "untyped", "11-19", "gpu", 1)...)
	m.ingest(eventAt("started", "e2b", "timed-out", "11-18T09:00", "size_class", "", "expires_at", "2026-11-18T09:05:00Z"))
	m.ingest(eventAt("started", "e2b", "asleep", "11-17T09:00"), eventAt("paused", "e2b", "asleep", "11-17T10:00"))
	m.ingest(eventAt("started", "daytona", "forgotten", "11-16T09:00"))

	page := m.page(historyPage)
	toggles := func(page *goquery.Document) *goquery.Selection { return page.Find(`nav[aria-label="Show only"]`) }
	for label, want := range map[string][]string{
		"Running":      {"forgotten"},
		"Paused":       {"asleep"},
		"Stopped":      {"sb-Trainer-7", "untyped"},
		"Expired":      {"timed-out"},
		"Voided":       nil,
		"Unpriced":     {"untyped"},
		"Capped":       {"forgotten"},
		"Default size": {"timed-out"},
	} {
		filtered := m.followLink(toggles(page), label)
		require.ElementsMatch(t, want, listedIDs(filtered), label)
		require.Equal(t, label, shown(toggles(filtered).Find("[aria-current]")))
		require.Equal(t, historyPage, m.linkTo(toggles(filtered), label), "a second click turns it off")
	}

	found := m.page(historyPage + "?search=+trainer")
	require.Equal(t, []string{"sb-Trainer-7"}, listedIDs(found))
	require.Contains(t, shown(cardRows(found, "History")), "2 × H100")
	unpriced := page.Find(`tr:contains("untyped")`)
	require.Contains(t, shown(unpriced), "Its GPU was reported with no type, or with a type or count that could not be read.")
	require.Equal(t, "/settings/prices#unpriced", m.linkTo(unpriced, "Price it"))
}

func TestASandboxForgotten40DaysAgoIsFoundWithoutItsDate(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("daytona", "recent", "11-20")...)
	m.ingest(anHour("mystery", "unknown", "09-01")...)
	m.ingest(eventAt("started", "daytona", "forgotten", "10-11T12:00"))

	caveats := caveatsOf(m.page(managedPage))
	require.Equal(t, "Outside this period: 1 capped run and 1 unpriced run.", shown(caveats))
	require.Equal(t, []string{"unknown"}, listedIDs(m.followLink(caveats, "1 unpriced run")))
	capped := m.followLink(caveats, "1 capped run")
	require.Equal(t, []string{"forgotten"}, listedIDs(capped))
	require.Regexp(t, `\$3.97.*If it is still running, it has cost \$158.98`, shown(cardRows(capped, "History")))

	empty := m.page(historyPage + "?search=forgot")
	require.Empty(t, listedIDs(empty))
	require.Equal(t, []string{"forgotten"}, listedIDs(m.followLink(empty.Selection, "Search all time")))
}

func TestAnAdminEndsAForgottenRunInTheOrganizationsZone(t *testing.T) {
	m := newSandboxTeam(t)
	m.Post("/settings/organization", url.Values{"name": {apptest.Org}, "time_zone": {"Asia/Tokyo"}})
	m.ingest(eventAt("started", "daytona", "forgotten", "11-16T00:00"))
	path, page := m.openSandbox(historyPage)
	action := actionOf(page, "End run")

	for typed, problem := range map[string]string{
		"2026-11-16T08:59": "Must not be before 2026-11-16 09:00:00 JST",
		"2026-11-21T00:00": "Must not be in the future",
		"11/12/2026":       "Could be day first or month first",
	} {
		refused := m.Post(action, url.Values{"run": {"1"}, "at": {typed}}).Page(http.StatusUnprocessableEntity)
		require.Equal(t, typed, refused.Find("#at[aria-invalid]").AttrOr("value", ""))
		require.Contains(t, refused.Find("#at-problem").Text(), problem)
	}

	end := url.Values{"run": {"1"}, "at": {"2026-11-18T07:00"}}
	m.Post(action, end)
	require.Regexp(t, `Nov 18, 2026, 07:00.*46 h\s*\$7.62\s*Ended by an admin`, shown(cardRows(m.page(path), "Runs")))
	require.Equal(t, "0", tileFigure(m.page(managedPage), "running"))

	// A second admin's page may still hold the form.
	stale := m.Post(action, end).Page(http.StatusUnprocessableEntity)
	require.Contains(t, stale.Find(`main [role="alert"]`).Text(), "this run already ended")

	m.Post(actionOf(m.page(path), "Undo end"), url.Values{"run": {"1"}})
	require.Equal(t, "1", tileFigure(m.page(managedPage), "running"))
}

func TestASandboxWithAnyIDIsVoidedAndRestored(t *testing.T) {
	for _, id := range []string{"plain", " a/b?c=d&e#f%20+ ", "../..", "line\nbreak", `<img src="x">`, "砂場"} {
		t.Run(id, func(t *testing.T) {
			m := newSandboxTeam(t)
			m.ingest(anHour("daytona", id, "11-20")...)
			m.ingest(anHour("e2b", id, "11-19")...)
			path, page := m.openSandbox(historyPage)
			require.Equal(t, "Sandbox "+id, page.Find("h1").Text())
			require.Equal(t, 1, cardRows(page, "Runs").Length())

			m.Post(actionOf(page, "Yes, void it"), url.Values{})
			require.Equal(t, "$0.1656", tileFigure(m.page(managedPage), "estimated-cost"))
			voidedPath, voided := m.openSandbox(historyPage + "?state=voided")
			require.Equal(t, path, voidedPath)
			require.Contains(t, voided.Text(), "This sandbox is voided")

			m.Post(actionOf(voided, "Restore sandbox"), url.Values{})
			require.Equal(t, "$0.3312", tileFigure(m.page(managedPage), "estimated-cost"))
		})
	}
}

func TestAMemberSeesASandboxButCannotCorrectIt(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(eventAt("started", "daytona", "forgotten", "11-16T00:00"))
	path, adminsPage := m.openSandbox(historyPage)

	member := m.server.SignedIn(account.Member)
	page := member.Get(path).Page(http.StatusOK)
	require.Equal(t, 1, cardRows(page, "Runs").Length())
	require.Zero(t, page.Find("main form").Length())
	for _, button := range []string{"End run", "Yes, void it"} {
		require.Equal(t, http.StatusForbidden, member.Post(actionOf(adminsPage, button), url.Values{"at": {"2026-11-17"}}).Status)
	}
	require.Equal(t, "1", tileFigure(m.page(managedPage), "running"))
}

func TestAnUnknownSandboxIsNamed(t *testing.T) {
	m := newSandboxTeam(t)
	page := m.Get(historyPage + "/sandbox?provider=e2b&id=nothing").Page(http.StatusNotFound)
	require.Contains(t, page.Text(), `There is no sandbox "nothing" on e2b.`)
}
