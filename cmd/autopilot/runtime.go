package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// extraProcessors is one for the database's writer and one for each report that runs at once.
	extraProcessors = 4

	// With these, garbage is collected when it reaches 24 MiB plus half of the live heap.
	gcPercent  = 50
	ballastMiB = 48
	// gcPercentUnderLimit takes their place under an operator's limit, against which the ballast would count.
	gcPercentUnderLimit = 400
)

// ballast stands in for a minimum heap size, which Go has no setting for. The live heap is usually a few MB, and a busy
// server would otherwise collect garbage a hundred times a second. It takes no real memory while it is not written.
// Go zeroes a whole allocation if any of it was used before. In pieces, only the few that overlap used memory are written.
//
// A high gcPercent under a memory limit would do the same for a small heap, but collects without pause once a large
// report brings the live heap near the limit.
var ballast [ballastMiB][]byte

// tuneRuntime sets the scheduler and the garbage collector up for low routing latency.
func tuneRuntime() {
	// Go lets a busy goroutine run for 10 ms, and a routing call would queue behind each in turn.
	// With spare threads the kernel schedules instead, and it favors a thread that has just woken.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + extraProcessors)

	switch {
	case os.Getenv("GOGC") != "": // the operator's setting wins
	case os.Getenv("GOMEMLIMIT") != "":
		debug.SetGCPercent(gcPercentUnderLimit)
	default:
		debug.SetGCPercent(-1) // or a collection would free used pages, and the next piece would be zeroed there
		for i := range ballast {
			ballast[i] = make([]byte, 1<<20)
		}
		debug.SetGCPercent(gcPercent)
	}
}
