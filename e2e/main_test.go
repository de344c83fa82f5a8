// Package e2e tests the built binary as its users meet it: from a shell, over HTTP and in a browser.
package e2e

import (
	"testing"

	"autopilot/e2e/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m)
}
