package harness

import (
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patienceMillis = 20_000

// countRequests lets a Tab wait for htmx to finish, however busy the machine is.
const countRequests = `
	window.pendingRequests = 0;
	document.addEventListener('htmx:before:request', () => window.pendingRequests++);
	document.addEventListener('htmx:finally:request', () => window.pendingRequests--);`

// refusal is what Chromium logs for any 4xx, including those that tests provoke and then look at.
var refusal = regexp.MustCompile(`status of (400|401|403|422)`)

var expect = playwright.NewPlaywrightAssertions(patienceMillis)

// Tab is one person's browser. Its methods act as that person would, by what things are called, and fail the test if they cannot.
// Any console error fails the test too.
type Tab struct {
	Page    playwright.Page
	t       testing.TB
	baseURL string
	*console
}

// console collects a page's errors.
type console struct {
	mu     sync.Mutex
	errors []string
}

// Open returns a browser with no cookies.
func (s *Server) Open(options ...playwright.BrowserNewContextOptions) *Tab {
	s.t.Helper()
	chromium, err := browser()
	require.NoError(s.t, err)
	context, err := chromium.NewContext(options...)
	require.NoError(s.t, err)
	context.SetDefaultTimeout(patienceMillis)
	require.NoError(s.t, context.AddInitScript(playwright.Script{Content: new(countRequests)}))
	page, err := context.NewPage()
	require.NoError(s.t, err)

	tab := &Tab{Page: page, t: s.t, baseURL: s.URL, console: &console{}}
	page.OnDialog(func(dialog playwright.Dialog) { assert.NoError(s.t, dialog.Accept()) })
	page.OnPageError(func(err error) { tab.noteError(err.Error()) })
	page.OnConsole(func(message playwright.ConsoleMessage) {
		if message.Type() == "error" && !refusal.MatchString(message.Text()) {
			tab.noteError(message.Text())
		}
	})
	s.t.Cleanup(func() {
		assert.Empty(s.t, tab.TakeErrors(), "console errors")
		assert.NoError(s.t, context.Close())
	})
	return tab
}

// For returns the same browser, failing t: a subtest's, say.
func (b *Tab) For(t testing.TB) *Tab {
	clone := *b
	clone.t = t
	return &clone
}

func (c *console) noteError(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errors = append(c.errors, text)
}

// TakeErrors returns the console's errors so far, which then do not fail the test.
func (c *console) TakeErrors() (errors []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	errors, c.errors = c.errors, nil
	return errors
}

// Must fails the test on err, and then waits for any request that the action set off.
func (b *Tab) Must(err error) {
	b.t.Helper()
	require.NoError(b.t, err)
	require.NoError(b.t, b.Page.WaitForLoadState())
	require.Eventually(b.t, func() bool {
		busy, err := b.Page.Evaluate(`window.pendingRequests > 0`)
		return err == nil && busy == false
	}, patienceMillis*time.Millisecond, 10*time.Millisecond, "a request never finished")
}

// Go loads a path, or a whole URL.
func (b *Tab) Go(path string) {
	b.t.Helper()
	_, err := b.Page.Goto(b.baseURL + strings.TrimPrefix(path, b.baseURL))
	b.Must(err)
}

// Back presses the browser's Back button.
func (b *Tab) Back() {
	b.t.Helper()
	_, err := b.Page.GoBack()
	b.Must(err)
}

// SignIn signs in through the form, and returns the Tab.
func (b *Tab) SignIn(email, password string) *Tab {
	b.t.Helper()
	b.Go("/login")
	b.Fill("Email", email)
	b.Fill("Password", password)
	b.Click("Sign in")
	b.Sees("Sign out")
	return b
}

// Field finds a control by its exact label.
func (b *Tab) Field(label string) playwright.Locator {
	return b.Page.GetByLabel(label, playwright.PageGetByLabelOptions{Exact: new(true)})
}

// Card finds a panel by its exact title.
func (b *Tab) Card(title string) playwright.Locator {
	return b.Page.GetByRole("region", playwright.PageGetByRoleOptions{Name: title, Exact: new(true)})
}

// Fill types in a field.
func (b *Tab) Fill(label, text string) {
	b.t.Helper()
	b.Must(b.Field(label).Fill(text))
}

// Select picks from a drop-down list.
func (b *Tab) Select(label, option string) {
	b.t.Helper()
	_, err := b.Field(label).SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &[]string{option}})
	b.Must(err)
}

// Check ticks the checkbox or radio button whose label starts with label.
func (b *Tab) Check(label string) {
	b.t.Helper()
	b.Must(b.Page.GetByLabel(regexp.MustCompile(`^\s*` + regexp.QuoteMeta(label))).And(b.Page.Locator("input")).Check())
}

// Click presses the one button or link with exactly this name.
func (b *Tab) Click(name string) {
	b.t.Helper()
	b.ClickIn(b.Page.Locator("body"), name)
}

// ClickIn is Click within a part of the page.
func (b *Tab) ClickIn(part playwright.Locator, name string) {
	b.t.Helper()
	named := playwright.LocatorGetByRoleOptions{Name: name, Exact: new(true)}
	b.Must(part.GetByRole("button", named).Or(part.GetByRole("link", named)).Click())
}

// Sees waits until the page shows each text.
func (b *Tab) Sees(texts ...string) {
	b.t.Helper()
	b.SeesIn(b.Page.Locator("body"), texts...)
}

// SeesIn is Sees within a part of the page.
func (b *Tab) SeesIn(part playwright.Locator, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		require.NoError(b.t, expect.Locator(part).ToContainText(text, playwright.LocatorAssertionsToContainTextOptions{UseInnerText: new(true)}))
	}
}

// Lacks waits until the page does not show text.
func (b *Tab) Lacks(text string) {
	b.t.Helper()
	require.NoError(b.t, expect.Locator(b.Page.Locator("body")).Not().ToContainText(text, playwright.LocatorAssertionsToContainTextOptions{UseInnerText: new(true)}))
}

// Holds waits until a field has value.
func (b *Tab) Holds(label, value string) {
	b.t.Helper()
	require.NoError(b.t, expect.Locator(b.Field(label)).ToHaveValue(value))
}

// Text returns what a part of the page shows.
func (b *Tab) Text(part playwright.Locator) string {
	b.t.Helper()
	text, err := part.InnerText()
	require.NoError(b.t, err)
	return text
}

// Tile returns the figure of a headline tile.
func (b *Tab) Tile(label string) string {
	b.t.Helper()
	return b.Text(b.tile(label).Locator("[data-figure]"))
}

// ClickTile follows a headline tile.
func (b *Tab) ClickTile(label string) {
	b.t.Helper()
	b.Must(b.tile(label).Click())
}

func (b *Tab) tile(label string) playwright.Locator {
	return b.Field("Totals").Locator("a", playwright.LocatorLocatorOptions{Has: b.Page.GetByText(label, playwright.PageGetByTextOptions{Exact: new(true)})})
}

// Snippet returns the text that a copy button would copy.
func (b *Tab) Snippet(label string) string {
	b.t.Helper()
	return b.Text(b.Page.Locator("[data-snippet]", playwright.PageLocatorOptions{Has: b.Field("Copy " + label)}).Locator("code"))
}
