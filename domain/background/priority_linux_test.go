package background_test

import (
	"errors"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/domain/background"
)

func niceness(t *testing.T) int {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, syscall.Gettid())
	require.NoError(t, err)
	return 20 - priority
}

func TestLowPriorityEndsWithItsWork(t *testing.T) {
	usual := niceness(t)
	for range 100 {
		require.NoError(t, background.AtLowPriority(func() error {
			if syscall.Gettid() != syscall.Getpid() {
				require.Equal(t, min(usual+10, 19), niceness(t))
			}
			return nil
		}))
		require.Equal(t, usual, niceness(t))
	}
}

func TestWorkAtLowPriorityReportsHowItEnded(t *testing.T) {
	failure := errors.New("failed")
	require.ErrorIs(t, background.AtLowPriority(func() error { return failure }), failure)
	require.ErrorContains(t, background.AtLowPriority(func() error { panic("broken") }), "panic: broken")
	require.Error(t, background.AtLowPriority(func() error {
		runtime.Goexit()
		return nil
	}))
}
