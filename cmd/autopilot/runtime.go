package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// extraProcessors is one for the database's writer and one for each report that runs at once.
	extraProcessors = 4

	// gcPercent is high because the live heap is only a few MB. At Go's default of 100,
	// a busy server would collect garbage about a hundred times a second.
	gcPercent = 400
	// softMemoryLimit makes collection more frequent again when large requests swell the live heap,
	// which gcPercent would otherwise multiply by five. SQLite's own memory is not counted in it.
	softMemoryLimit = 128 << 20
)

// tuneRuntime sets the scheduler and the garbage collector up for low routing latency.
func tuneRuntime() {
	// Go lets a busy goroutine run for 10 ms, and a routing call would queue behind each in turn.
	// With spare threads the kernel schedules instead, and it favors a thread that has just woken.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + extraProcessors)

	// The operator's settings win. The limit exists only to contain gcPercent, so GOGC turns off both.
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(gcPercent)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
}
