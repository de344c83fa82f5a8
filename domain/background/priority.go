package background

import (
	"errors"
	"runtime"
)

// AtLowPriority calls fn, on a thread that gives way to the process's others when every core is busy. A panic is returned as an error.
func AtLowPriority(fn func() error) error {
	result := make(chan error, 1)
	go func() {
		// A thread cannot get its priority back. This one is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		lowerThreadPriority()
		err := errExited
		defer func() { result <- err }()
		err = Recover(fn)
	}()
	return <-result
}

// errExited is for runtime.Goexit, which a failed assertion in a test calls.
var errExited = errors.New("the goroutine exited")
