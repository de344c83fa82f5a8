package harness

import (
	"os"
	"path/filepath"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// screenshotsEnv names a folder in which Audit saves a screenshot of each page.
const screenshotsEnv = "AUTOPILOT_TEST_SCREENSHOTS"

const findViolations = `async () => {
	const { violations } = await axe.run({ resultTypes: ['violations'] });
	const found = violations.flatMap((v) => v.nodes.slice(0, 3).map((n) => v.id + ': ' + n.html + ' ' + n.failureSummary));
	if (document.documentElement.scrollWidth > innerWidth) found.push('the page scrolls sideways');
	return found;
}`

var viewports = []struct {
	name   string
	scheme *playwright.ColorScheme
	width  int
}{
	{name: "phone", scheme: playwright.ColorSchemeLight, width: 390},
	{name: "dark", scheme: playwright.ColorSchemeDark, width: 1360},
	{name: "light", scheme: playwright.ColorSchemeLight, width: 1360},
}

// Audit checks that the current page has no axe violation and does not scroll sideways. It checks at phone width, and at
// desktop width in both color schemes.
func (tab *Tab) Audit(name string) {
	tab.t.Helper()
	loaded, err := tab.Page.Evaluate(`'axe' in window`)
	require.NoError(tab.t, err)
	if loaded == false {
		axe, err := os.ReadFile(Root("node_modules", "axe-core", "axe.min.js"))
		require.NoError(tab.t, err)
		_, err = tab.Page.Evaluate(string(axe))
		require.NoError(tab.t, err)
	}

	for _, viewport := range viewports {
		require.NoError(tab.t, tab.Page.SetViewportSize(viewport.width, 860))
		require.NoError(tab.t, tab.Page.EmulateMedia(playwright.PageEmulateMediaOptions{ColorScheme: viewport.scheme}))
		if dir := os.Getenv(screenshotsEnv); dir != "" {
			_, err := tab.Page.Screenshot(playwright.PageScreenshotOptions{
				Path: new(filepath.Join(dir, name+"-"+viewport.name+".png")), FullPage: new(true), Caret: playwright.ScreenshotCaretInitial,
			})
			require.NoError(tab.t, err)
		}
		violations, err := tab.Page.Evaluate(findViolations)
		require.NoError(tab.t, err)
		assert.Empty(tab.t, violations, "%s, %s", name, viewport.name)
	}
}
