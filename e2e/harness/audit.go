package harness

import (
	"os"
	"path/filepath"

	"github.com/playwright-community/playwright-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// screenshotsEnv names a folder in which Audit saves what it saw.
const screenshotsEnv = "AUTOPILOT_TEST_SCREENSHOTS"

const findViolations = `async () => {
	const { violations } = await axe.run({ resultTypes: ['violations'] });
	const found = violations.flatMap((v) => v.nodes.slice(0, 3).map((n) => v.id + ': ' + n.html + ' ' + n.failureSummary));
	if (document.documentElement.scrollWidth > innerWidth) found.push('the page scrolls sideways');
	return found;
}`

var looks = []struct {
	name   string
	scheme *playwright.ColorScheme
	width  int
}{
	{name: "phone", scheme: playwright.ColorSchemeLight, width: 390},
	{name: "dark", scheme: playwright.ColorSchemeDark, width: 1360},
	{name: "light", scheme: playwright.ColorSchemeLight, width: 1360},
}

// Audit requires the page, as it stands, to have no axe violation and to fit the screen: at 390 px, in dark and in light.
func (b *Tab) Audit(name string) {
	b.t.Helper()
	loaded, err := b.Page.Evaluate(`'axe' in window`)
	require.NoError(b.t, err)
	if loaded == false {
		axe, err := os.ReadFile(Root("node_modules", "axe-core", "axe.min.js"))
		require.NoError(b.t, err)
		_, err = b.Page.Evaluate(string(axe))
		require.NoError(b.t, err)
	}

	for _, look := range looks {
		require.NoError(b.t, b.Page.SetViewportSize(look.width, 860))
		require.NoError(b.t, b.Page.EmulateMedia(playwright.PageEmulateMediaOptions{ColorScheme: look.scheme}))
		if dir := os.Getenv(screenshotsEnv); dir != "" {
			_, err := b.Page.Screenshot(playwright.PageScreenshotOptions{
				Path: new(filepath.Join(dir, name+"-"+look.name+".png")), FullPage: new(true), Caret: playwright.ScreenshotCaretInitial,
			})
			require.NoError(b.t, err)
		}
		violations, err := b.Page.Evaluate(findViolations)
		require.NoError(b.t, err)
		assert.Empty(b.t, violations, "%s, %s", name, look.name)
	}
}
