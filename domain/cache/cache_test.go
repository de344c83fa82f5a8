package cache_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/background"
	"autopilot/domain/cache"
)

const (
	maxAge   = 3 * time.Second
	maxStale = 24 * time.Hour
)

var errDown = errors.New("the database is down")

// source is a stored value that takes a while to read.
type source struct {
	value string
	err   error
	takes time.Duration
	loads int
}

func (s *source) load(context.Context, int) (string, error) {
	s.loads++
	value := s.value
	time.Sleep(s.takes)
	if value == "panic" {
		panic("bad row")
	}
	return value, s.err
}

// withCache runs test on a simulated clock.
func withCache(t *testing.T, test func(*testing.T, *source, *cache.Cache[int, string])) {
	synctest.Test(t, func(t *testing.T) {
		stored := &source{value: "old", takes: time.Millisecond}
		workers := background.NewGroup()
		defer workers.Stop()
		test(t, stored, cache.New(workers, time.Now, cache.Options{MaxAge: maxAge, MaxStale: maxStale}, stored.load))
	})
}

func gives(t *testing.T, want string, get func(context.Context, int) (string, error)) {
	t.Helper()
	value, err := get(t.Context(), 1)
	assert.NoError(t, err)
	assert.Equal(t, want, value)
}

func TestCallersShareOneLoad(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() { gives(t, "old", c.Get) })
		}
		callers.Wait()
		require.Equal(t, 1, stored.loads)
	})
}

func TestAChangeShowsWithinMaxAgeOrAtOnceOnReload(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		gives(t, "old", c.Get)
		stored.value = "new"
		gives(t, "old", c.Get)
		time.Sleep(maxAge)
		gives(t, "new", c.Get)

		stored.value = "newer"
		c.Reload(t.Context(), 1)
		gives(t, "newer", c.Get)
	})
}

func TestOnlyAwaitWaitsForASlowLoad(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		gives(t, "old", c.Get)
		stored.value = "new"
		stored.takes = 5 * time.Second
		time.Sleep(time.Hour)
		gives(t, "old", c.Get)
		gives(t, "new", c.Await)
	})
}

func TestACopyOutlastsAnOutage(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		gives(t, "old", c.Get)
		stored.value = "new"
		stored.err = errDown
		time.Sleep(time.Hour)
		gives(t, "old", c.Get)
		_, err := c.Get(t.Context(), 2)
		require.ErrorIs(t, err, errDown, "a value that was never loaded has no copy")

		stored.err = nil
		time.Sleep(maxAge)
		gives(t, "new", c.Get)
	})
}

func TestAStaleCopyIsRefusedByFreshAndPastMaxStale(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		gives(t, "old", c.Fresh)
		stored.err = errDown
		time.Sleep(maxAge)
		_, err := c.Fresh(t.Context(), 1)
		require.ErrorIs(t, err, errDown)
		gives(t, "old", c.Get)

		time.Sleep(maxStale)
		_, err = c.Get(t.Context(), 1)
		require.ErrorIs(t, err, errDown)
	})
}

func TestAValueThatIsGoneLeavesNoCopy(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		gives(t, "old", c.Get)
		for _, failure := range []error{cache.ErrNotFound, errDown} {
			stored.err = failure
			time.Sleep(maxAge)
			_, err := c.Get(t.Context(), 1)
			require.ErrorIs(t, err, failure)
		}
	})
}

func TestALoadInProgressCannotBringBackADeletedValue(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		gives(t, "old", c.Get)
		time.Sleep(2 * time.Second)
		gives(t, "old", c.Get) // starts a refresh
		synctest.Wait()
		stored.value = "new"
		c.DeleteFunc(func(value string) bool { return value == "old" })
		time.Sleep(10 * time.Millisecond)
		gives(t, "new", c.Get)
	})
}

func TestALoaderThatPanicsFailsOnlyItsCallers(t *testing.T) {
	withCache(t, func(t *testing.T, stored *source, c *cache.Cache[int, string]) {
		stored.value = "panic"
		_, err := c.Get(t.Context(), 1)
		require.ErrorContains(t, err, "bad row")
		stored.value = "new"
		gives(t, "new", c.Get)
	})
}

func TestTheTimeThatASourceHasHungCountsTowardEveryWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := func(ctx context.Context, _ int) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		}
		workers := background.NewGroup()
		defer workers.Stop()
		silence := func() time.Duration { return 1500 * time.Millisecond }
		c := cache.New(workers, time.Now, cache.Options{MaxAge: maxAge, MissWait: 2 * time.Second, Silence: silence}, hung)
		began := time.Now()
		c.Seed(1, "old", began.Add(-maxAge))

		gives(t, "old", c.Get)
		require.Zero(t, time.Since(began))

		_, err := c.Get(t.Context(), 2)
		require.ErrorContains(t, err, "slow to answer")
		require.Equal(t, 500*time.Millisecond, time.Since(began))
	})
}
