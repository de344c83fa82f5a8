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

const timeoutMillis = 20_000

// countRequests lets a Tab wait for htmx to finish, however busy the machine is.
const countRequests = `
	window.pendingRequests = 0;
	document.addEventListener('htmx:before:request', () => window.pendingRequests++);
	document.addEventListener('htmx:finally:request', () => window.pendingRequests--);`

// expectedClientError matches what Chromium logs for the 4xx responses that tests cause on purpose.
var expectedClientError = regexp.MustCompile(`status of (400|401|403|409|422)`)

var expect = playwright.NewPlaywrightAssertions(timeoutMillis)

// visibleText makes an assertion ignore hidden elements.
var visibleText = playwright.LocatorAssertionsToContainTextOptions{UseInnerText: new(true)}

// Tab is one user's browser session. Its methods find elements by their visible names, as a user would, and fail the test
// if they cannot. Any console error also fails the test.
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
	context.SetDefaultTimeout(timeoutMillis)
	require.NoError(s.t, context.AddInitScript(playwright.Script{Content: new(countRequests)}))
	page, err := context.NewPage()
	require.NoError(s.t, err)

	tab := &Tab{Page: page, t: s.t, baseURL: s.URL, console: &console{}}
	page.OnDialog(func(dialog playwright.Dialog) { assert.NoError(s.t, dialog.Accept()) })
	page.OnPageError(func(err error) { tab.addError(err.Error()) })
	page.OnConsole(func(message playwright.ConsoleMessage) {
		if message.Type() == "error" && !expectedClientError.MatchString(message.Text()) {
			tab.addError(message.Text())
		}
	})
	s.t.Cleanup(func() {
		assert.Empty(s.t, tab.TakeErrors(), "console errors")
		assert.NoError(s.t, context.Close())
	})
	return tab
}

// For returns the same browser, reporting failures to t, which is usually a subtest.
func (tab *Tab) For(t testing.TB) *Tab {
	clone := *tab
	clone.t = t
	return &clone
}

func (c *console) addError(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errors = append(c.errors, text)
}

// TakeErrors returns the console's errors so far, which then do not fail the test.
func (c *console) TakeErrors() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	errors := c.errors
	c.errors = nil
	return errors
}

// Must fails the test on err, and then waits for any request that the action started.
func (tab *Tab) Must(err error) {
	tab.t.Helper()
	require.NoError(tab.t, err)
	require.NoError(tab.t, tab.Page.WaitForLoadState())
	require.Eventually(tab.t, func() bool {
		busy, err := tab.Page.Evaluate(`window.pendingRequests > 0`)
		return err == nil && busy == false
	}, timeoutMillis*time.Millisecond, 10*time.Millisecond, "a request never finished")
}

// Go loads a path, or a whole URL.
func (tab *Tab) Go(path string) {
	tab.t.Helper()
	_, err := tab.Page.Goto(tab.baseURL + strings.TrimPrefix(path, tab.baseURL))
	tab.Must(err)
}

// Back presses the browser's Back button.
func (tab *Tab) Back() {
	tab.t.Helper()
	_, err := tab.Page.GoBack()
	tab.Must(err)
}

// SignIn signs in through the form, and returns the Tab.
func (tab *Tab) SignIn(email, password string) *Tab {
	tab.t.Helper()
	tab.Go("/login")
	tab.Fill("Email", email)
	tab.Fill("Password", password)
	tab.Click("Sign in")
	tab.Sees("Sign out")
	return tab
}

// Field finds a control by its exact label.
func (tab *Tab) Field(label string) playwright.Locator {
	return tab.Page.GetByLabel(label, playwright.PageGetByLabelOptions{Exact: new(true)})
}

// Card finds a panel by its exact title.
func (tab *Tab) Card(title string) playwright.Locator {
	return tab.Page.GetByRole("region", playwright.PageGetByRoleOptions{Name: title, Exact: new(true)})
}

// Fill types in a field.
func (tab *Tab) Fill(label, text string) {
	tab.t.Helper()
	tab.Must(tab.Field(label).Fill(text))
}

// Select picks from a drop-down list.
func (tab *Tab) Select(label, option string) {
	tab.t.Helper()
	_, err := tab.Field(label).SelectOption(playwright.SelectOptionValues{ValuesOrLabels: &[]string{option}})
	tab.Must(err)
}

// Check ticks the checkbox or radio button whose label starts with label.
func (tab *Tab) Check(label string) {
	tab.t.Helper()
	tab.Must(tab.Page.GetByLabel(regexp.MustCompile(`^\s*` + regexp.QuoteMeta(label))).And(tab.Page.Locator("input")).Check())
}

// Click presses the one button or link with exactly this name.
func (tab *Tab) Click(name string) {
	tab.t.Helper()
	tab.ClickIn(tab.Page.Locator("body"), name)
}

// ClickIn is Click within a part of the page.
func (tab *Tab) ClickIn(part playwright.Locator, name string) {
	tab.t.Helper()
	named := playwright.LocatorGetByRoleOptions{Name: name, Exact: new(true)}
	tab.Must(part.GetByRole("button", named).Or(part.GetByRole("link", named)).Click())
}

// Sees waits until the page shows each text.
func (tab *Tab) Sees(texts ...string) {
	tab.t.Helper()
	tab.SeesIn(tab.Page.Locator("body"), texts...)
}

// SeesIn is Sees within a part of the page.
func (tab *Tab) SeesIn(part playwright.Locator, texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		require.NoError(tab.t, expect.Locator(part).ToContainText(text, visibleText))
	}
}

// Lacks waits until the page does not show text.
func (tab *Tab) Lacks(text string) {
	tab.t.Helper()
	require.NoError(tab.t, expect.Locator(tab.Page.Locator("body")).Not().ToContainText(text, visibleText))
}

// Holds waits until a field has value.
func (tab *Tab) Holds(label, value string) {
	tab.t.Helper()
	require.NoError(tab.t, expect.Locator(tab.Field(label)).ToHaveValue(value))
}

// Text returns what a part of the page shows.
func (tab *Tab) Text(part playwright.Locator) string {
	tab.t.Helper()
	text, err := part.InnerText()
	require.NoError(tab.t, err)
	return text
}

// Tile returns the figure of a headline tile.
func (tab *Tab) Tile(label string) string {
	tab.t.Helper()
	return tab.Text(tab.tile(label).Locator("[data-figure]"))
}

// ClickTile follows a headline tile.
func (tab *Tab) ClickTile(label string) {
	tab.t.Helper()
	tab.Must(tab.tile(label).Click())
}

func (tab *Tab) tile(label string) playwright.Locator {
	caption := tab.Page.GetByText(label, playwright.PageGetByTextOptions{Exact: new(true)})
	return tab.Field("Totals").Locator("a", playwright.LocatorLocatorOptions{Has: caption})
}

// Snippet returns the text that a copy button would copy.
func (tab *Tab) Snippet(label string) string {
	tab.t.Helper()
	return tab.Text(tab.Page.Locator("[data-snippet]", playwright.PageLocatorOptions{Has: tab.Field("Copy " + label)}).Locator("code"))
}
