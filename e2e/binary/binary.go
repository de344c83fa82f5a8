// Package binary builds the real program, for the tests and commands that run it.
package binary

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
)

// Listening matches the line with which a server gives its URL.
var Listening = regexp.MustCompile(`Listening on (\S+)\n`)

// Build writes the program to path. It works from any folder of the repository.
func Build(ctx context.Context, path string) error {
	output, err := exec.CommandContext(ctx, "go", "build", "-o", path, "autopilot/cmd/autopilot").CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}
