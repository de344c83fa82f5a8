// Package backgroundtest ties background goroutines to a test's lifetime.
package backgroundtest

import (
	"testing"

	"autopilot/domain/background"
)

// Group returns a Group that is stopped when the test ends.
func Group(t testing.TB) *background.Group {
	group := background.NewGroup()
	t.Cleanup(group.Stop)
	return group
}
