package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/playwright-community/playwright-go"
)

// browserEnv names a Chromium or Chrome that is not on PATH.
const browserEnv = "AUTOPILOT_TEST_BROWSER"

var closeBrowser = func() {}

// browser drives the machine's own Chromium with the playwright-core that `npm ci` installs, so nothing is downloaded.
var browser = sync.OnceValues(func() (playwright.Browser, error) {
	executable, err := findBrowser()
	if err != nil {
		return nil, err
	}
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, err
	}

	if err := os.Symlink(Root("node_modules", "playwright-core"), filepath.Join(scratch, "package")); err != nil {
		return nil, err
	}
	if err := os.Setenv("PLAYWRIGHT_NODEJS_PATH", node); err != nil {
		return nil, err
	}

	driver, err := playwright.Run(&playwright.RunOptions{DriverDirectory: scratch, SkipInstallBrowsers: true})
	if err != nil {
		return nil, fmt.Errorf("start Playwright (has `npm ci` been run?): %w", err)
	}
	closeBrowser = func() { _ = driver.Stop() } // The tests are over, so an error no longer matters.

	return driver.Chromium.Launch(playwright.BrowserTypeLaunchOptions{
		ExecutablePath: &executable,
		Args: []string{
			"--disable-gpu", "--disable-quic", "--no-first-run",
			"--disable-background-networking", "--disable-component-update", "--disable-sync",
		},
	})
})

func findBrowser() (string, error) {
	for _, name := range []string{os.Getenv(browserEnv), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("install Chromium or Chrome, or name it in %s", browserEnv)
}
