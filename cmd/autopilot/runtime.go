package main

import "runtime"

const (
	ballastBytes = 16 << 20
	// extraProcessors is one for the database's writer and one for each report that runs at once.
	extraProcessors = 4
)

// tuneRuntime keeps routing quick until done is called.
func tuneRuntime() (done func()) {
	// Go lets a busy goroutine run for 10 ms, and a routing call would queue behind each in turn.
	// With threads to spare it is the kernel that chooses, and it favours one that has just woken.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + extraProcessors)
	// So little is live that garbage would be collected a hundred times a second. These pages are never touched.
	ballast := make([]byte, ballastBytes)
	return func() { runtime.KeepAlive(ballast) }
}
