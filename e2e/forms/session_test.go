package forms_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/audit"
	"autopilot/e2e/harness"
)

// bookkeeping lists the tables that change without anyone having changed anything.
var bookkeeping = []string{"sandbox_weekly_peaks", "idempotent_requests", "tasks", "sign_ins"}

// session is the walker's sign-in on a server of its own, so that what one form does cannot hide another.
type session struct {
	*site
	t      *testing.T
	server *harness.Server
	client *apptest.Client
	tab    *harness.Tab
	path   string
	db     *db.DB
	sent   chan playwright.Response
}

// serve starts the real binary on a copy of a database.
func (s *site) serve(t *testing.T, database string) *session {
	contents, err := os.ReadFile(database)
	require.NoError(t, err)
	path := dbtest.SQLitePath(t)
	require.NoError(t, os.WriteFile(path, contents, 0o600))

	server := harness.InstallOn(t, path).WithoutRaceDetector().Serve("--github-api-url", hub.APIURL)
	client := apptest.NewClient(t, server.URL).With("Cookie", s.cookie.Name+"="+s.cookie.Value)
	return &session{site: s, t: t, server: server, client: client, path: path, db: dbtest.Open(t, path)}
}

func (s *session) backUp(path string) {
	s.waitForTasks()
	require.NoError(s.t, db.Backup(s.t.Context(), s.path, path))
}

// reload returns a page as it is now, to another owner, since the walker may have signed out or left.
func (s *session) reload(p *page) *page {
	response := apptest.NewClient(s.t, s.server.URL).With("Cookie", s.observer.Name+"="+s.observer.Value).Get(p.address)
	reloaded, _ := s.parse(s.t, p.address, response.Body)
	return reloaded
}

// post sends a form without a browser.
func (s *session) post(f *form, values url.Values) outcome {
	if b := f.buttons[0]; b.name != "" {
		values.Set(b.name, b.value)
	}
	response := s.client.Post(f.action, values)
	return outcome{status: response.Status, invalid: markedFields(response.Page(response.Status))}
}

func markedFields(document *goquery.Document) []string {
	return document.Find(`[aria-invalid="true"]`).Map(func(_ int, field *goquery.Selection) string { return field.AttrOr("name", "") })
}

// asCrawled ends the address of a page that the browser is to get from the crawl, and not from the server.
const asCrawled = "as-crawled"

const fillAndMarkButton = `({ index, values, button }) => {
	const form = document.querySelectorAll('` + postForms + `')[index];
	form.noValidate = true;
	for (const control of form.querySelectorAll('input[name]:not([type=hidden]), select[name], textarea[name]')) {
		const chosen = values[control.name] ?? [];
		if (control.type === 'checkbox' || control.type === 'radio') control.checked = chosen.includes(control.value);
		else if (control.type !== 'file') control.value = chosen[0];
	}
	const found = [...form.elements].filter((element) => element.type === 'submit')[button];
	for (const details of document.querySelectorAll('details')) details.open ||= details.contains(found);
	found.dataset.chosen = '';
}`

// press opens the button's page in the browser as the crawl saw it, which makes it a tab that has stayed open since.
// It then fills in the form and clicks.
func (s *session) press(b button, values url.Values) outcome {
	s.openTab(b.form.page)
	address := s.server.URL + b.form.page.address + map[bool]string{true: "&", false: "?"}[strings.Contains(b.form.page.address, "?")] + asCrawled
	s.tab.Go(address)

	chosen := map[string]any{}
	for name, list := range values {
		chosen[name] = slices.Concat([]string{}, list)
	}
	_, err := s.tab.Page.Evaluate(fillAndMarkButton, map[string]any{"index": b.form.index, "values": chosen, "button": b.index})
	require.NoError(s.t, err)
	if b.form.hasFile() {
		s.tab.Must(s.tab.Page.Locator("form:has([data-chosen]) [type=file]").SetInputFiles([]playwright.InputFile{exampleFile}))
	}
	s.tab.Must(s.tab.Page.Locator("[data-chosen]").Click())

	select {
	case response := <-s.sent:
		s.tab.Must(nil)
		body, err := response.Request().PostData()
		require.NoError(s.t, err)
		_, document := s.parse(s.t, address, s.html())
		return outcome{status: response.Status(), body: body, invalid: markedFields(document)}
	case <-time.After(time.Minute):
		require.FailNow(s.t, "the button sent nothing")
		return outcome{}
	}
}

func (s *session) openTab(p *page) {
	if s.tab != nil {
		return
	}
	s.tab = s.server.Open()
	s.sent = make(chan playwright.Response, 1)
	require.NoError(s.t, s.tab.Page.Context().AddCookies([]playwright.OptionalCookie{{Name: s.cookie.Name, Value: s.cookie.Value, URL: &s.server.URL}}))
	require.NoError(s.t, s.tab.Page.Route(regexp.MustCompile(asCrawled+"$"), func(route playwright.Route) {
		if route.Request().Method() != http.MethodGet {
			assert.NoError(s.t, route.Continue())
			return
		}
		assert.NoError(s.t, route.Fulfill(playwright.RouteFulfillOptions{Body: p.html, ContentType: new("text/html")}))
	}))
	// An answer with no content keeps the browser on a page that sends it on to GitHub.
	require.NoError(s.t, s.tab.Page.Route(hub.URL+"/**", func(route playwright.Route) {
		assert.NoError(s.t, route.Fulfill(playwright.RouteFulfillOptions{Status: new(http.StatusNoContent)}))
	}))
	s.tab.Page.OnResponse(func(response playwright.Response) {
		if response.Request().Method() == http.MethodPost && strings.HasPrefix(response.URL(), s.server.URL+"/") {
			s.sent <- response
		}
	})
}

func (s *session) html() string {
	html, err := s.tab.Page.Content()
	require.NoError(s.t, err)
	return html
}

func (s *session) shownPage() *page {
	p, _ := s.parse(s.t, s.tab.Page.URL(), s.html())
	return p
}

// snapshot is every stored row, as text.
type snapshot []string

// of returns the rows that belong to an organization. A user's row only remembers which one they last chose.
func (rows snapshot) of(orgID string) snapshot {
	return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return !strings.Contains(row, orgID) || strings.HasPrefix(row, "users ") })
}

func (s *session) snapshot() (rows snapshot) {
	s.waitForTasks()
	ctx := s.t.Context()
	type table struct {
		Name    string `db:"name"`
		Columns string `db:"columns"`
	}
	tables, err := db.Select[table](ctx, s.db, "list tables", `
		SELECT s.name, group_concat('quote("' || c.name || '")', ' || '','' || ') AS columns
		FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.type = 'table' AND s.name NOT LIKE 'sqlite%' GROUP BY s.name`)
	require.NoError(s.t, err)

	var queries []string
	for _, table := range tables {
		if !slices.Contains(bookkeeping, table.Name) {
			queries = append(queries, fmt.Sprintf(`SELECT '%[1]s ' || %[2]s FROM %[1]s`, table.Name, table.Columns))
		}
	}
	rows, err = db.Select[string](ctx, s.db, "read every row", strings.Join(queries, " UNION ALL ")+" ORDER BY 1")
	require.NoError(s.t, err)

	// What happens to an account is recorded in each of its organizations, even a wrong password that is refused.
	return slices.DeleteFunc(rows, func(row string) bool {
		return strings.HasPrefix(row, "changes ") && strings.Contains(row, "'"+string(audit.SignIns)+"'")
	})
}

// waitForTasks lets the background work that a form started, such as a repricing, come to its end.
func (s *session) waitForTasks() {
	require.Eventually(s.t, func() bool {
		due, err := db.Select[string](s.t.Context(), s.db, "list due tasks",
			`SELECT kind FROM tasks WHERE run_at <= ? OR lease_id <> ''`, db.UnixMillis(time.Now()))
		return err == nil && len(due) == 0
	}, time.Minute, 5*time.Millisecond, "background work never finished")
}
