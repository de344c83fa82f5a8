package main

import (
	"fmt"
	"runtime/debug"
)

type versionCommand struct{}

// Run prints what the Go toolchain stamped on the binary from the checkout that it was built in.
func (versionCommand) Run() error {
	version := "(devel)"
	commit := "unknown"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
		for _, setting := range build.Settings {
			if setting.Key == "vcs.revision" {
				commit = setting.Value
			}
		}
	}
	_, err := fmt.Printf("autopilot %s, commit %s\n", version, commit)
	return err
}
