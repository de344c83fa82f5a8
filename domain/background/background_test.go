package background_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/background"
)

func TestStopCancelsAndWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := background.NewGroup()
		finished := false
		require.True(t, group.Go("slow to stop", func(ctx context.Context) {
			<-ctx.Done()
			time.Sleep(time.Minute)
			finished = true
		}))
		group.Stop()
		require.True(t, finished)
		require.False(t, group.Go("late", func(context.Context) { t.Error("ran after Stop") }))
	})
}

func TestALoopIsRestartedOnlyAfterAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := background.NewGroup()
		defer group.Stop()
		var runs atomic.Int64
		group.Loop("fragile", func(context.Context) {
			if runs.Add(1) < 3 {
				panic("not yet")
			}
		})
		time.Sleep(time.Hour)
		require.EqualValues(t, 3, runs.Load())
	})
}

func TestRecoverReturnsThePanicWithItsStack(t *testing.T) {
	err := background.Recover(func() error { panic("boom") })
	require.ErrorContains(t, err, "panic: boom")
	require.ErrorContains(t, err, "background_test.go")
}
