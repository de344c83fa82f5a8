package main

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"autopilot/domain/tzdata"
)

// cmd/release sets these when it links the binary.
var version, commit string

type versionCommand struct{}

// Run prints the release or, for any other build, what the Go toolchain stamped on the binary from its checkout.
func (versionCommand) Run() error {
	stampedVersion := "(devel)"
	stampedCommit := "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		stampedVersion = build.Main.Version
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				stampedCommit = setting.Value
			}
		}
	}
	_, err := fmt.Printf("autopilot %s, commit %s\ntime zones %s\n", cmp.Or(version, stampedVersion), cmp.Or(commit, stampedCommit), tzdata.Current())
	return err
}
