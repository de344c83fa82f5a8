package groupcommit_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/background"
	"autopilot/domain/groupcommit"
)

var errDiskFull = errors.New("the disk is full")

// fixture is a Batcher over a disk whose commits take a simulated second.
type fixture struct {
	*groupcommit.Batcher[string]
	workers *background.Group

	mu        sync.Mutex
	committed map[string][][]string
}

func withBatcher(t *testing.T, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{workers: background.NewGroup(), committed: map[string][][]string{}}
		defer f.workers.Stop()
		f.Batcher = groupcommit.New(f.workers, groupcommit.Limits{CommitWeight: 3, QueuedWeight: 10, CommitTimeout: time.Minute}, f.commit)
		test(t, f)
	})
}

func (f *fixture) commit(ctx context.Context, key string, items []string) error {
	took := time.Second
	if slices.Contains(items, "hangs") {
		took = time.Hour
	}
	switch {
	case !background.Sleep(ctx, took):
		return ctx.Err()
	case slices.Contains(items, "fails"):
		return errDiskFull
	case slices.Contains(items, "panics"):
		panic("bad item")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.committed[key] = append(f.committed[key], items)
	return nil
}

// submit returns once the item is queued, with the channel that will get its result.
func (f *fixture) submit(ctx context.Context, key, item string, weight int) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f.Submit(ctx, key, item, weight) }()
	synctest.Wait()
	return result
}

func TestItemsThatArriveDuringACommitShareTheNextUpToItsWeight(t *testing.T) {
	withBatcher(t, func(t *testing.T, f *fixture) {
		first := f.submit(t.Context(), "org", "a", 1)
		for _, item := range []string{"b", "c", "d", "e"} {
			f.submit(t.Context(), "org", item, 1)
		}
		last := f.submit(t.Context(), "org", "heavy", 5)
		require.Empty(t, first, "nothing is acknowledged before its commit")

		require.NoError(t, <-last)
		require.Equal(t, [][]string{{"a"}, {"b", "c", "d"}, {"e"}, {"heavy"}}, f.committed["org"])
	})
}

func TestAKeyThatHangsHoldsUpNoOtherAndTimesOut(t *testing.T) {
	withBatcher(t, func(t *testing.T, f *fixture) {
		stuck := f.submit(t.Context(), "stuck", "hangs", 1)
		require.NoError(t, <-f.submit(t.Context(), "other", "a", 1))
		require.Empty(t, stuck)
		require.ErrorIs(t, <-stuck, context.DeadlineExceeded)
	})
}

func TestAFailureOrPanicReachesItsWholeBatchAndNoOther(t *testing.T) {
	for item, want := range map[string]string{"fails": errDiskFull.Error(), "panics": "panic: bad item"} {
		withBatcher(t, func(t *testing.T, f *fixture) {
			f.submit(t.Context(), "org", "before", 1)
			bad := f.submit(t.Context(), "org", item, 1)
			beside := f.submit(t.Context(), "org", "beside", 2)
			after := f.submit(t.Context(), "org", "after", 1)

			require.ErrorContains(t, <-bad, want)
			require.ErrorContains(t, <-beside, want)
			require.NoError(t, <-after)
			require.Equal(t, [][]string{{"before"}, {"after"}}, f.committed["org"])
		})
	}
}

func TestACallerWhoLeavesDoesNotAbortTheCommit(t *testing.T) {
	withBatcher(t, func(t *testing.T, f *fixture) {
		f.submit(t.Context(), "org", "a", 1)
		ctx, leave := context.WithCancel(t.Context())
		left := f.submit(ctx, "org", "b", 1)
		stayed := f.submit(t.Context(), "org", "c", 1)
		leave()

		require.ErrorIs(t, <-left, context.Canceled)
		require.NoError(t, <-stayed)
		require.Equal(t, [][]string{{"a"}, {"b", "c"}}, f.committed["org"])
	})
}

func TestAFullQueueRefusesAtOnceAndRecovers(t *testing.T) {
	withBatcher(t, func(t *testing.T, f *fixture) {
		f.submit(t.Context(), "org", "a", 1)
		queued := f.submit(t.Context(), "org", "b", 10)
		require.ErrorIs(t, f.Submit(t.Context(), "other", "refused", 1), groupcommit.ErrOverloaded)

		require.NoError(t, <-queued)
		require.NoError(t, f.Submit(t.Context(), "other", "c", 1))
		require.Equal(t, [][]string{{"c"}}, f.committed["other"])
	})
}

func TestStoppingAnswersEveryoneWhoWaits(t *testing.T) {
	withBatcher(t, func(t *testing.T, f *fixture) {
		running := f.submit(t.Context(), "org", "a", 1)
		queued := f.submit(t.Context(), "org", "b", 1)
		f.workers.Stop()

		require.ErrorIs(t, <-running, context.Canceled)
		require.ErrorIs(t, <-queued, context.Canceled)
		require.ErrorIs(t, f.Submit(t.Context(), "org", "c", 1), groupcommit.ErrOverloaded)
		require.Empty(t, f.committed)
	})
}

func TestCommitsAreSmallerWhileTheyMustBeBrief(t *testing.T) {
	withBatcher(t, func(t *testing.T, f *fixture) {
		mustBeBrief := true
		limits := groupcommit.Limits{
			CommitWeight: 3, BriefWeight: 1, MustBeBrief: func() bool { return mustBeBrief }, QueuedWeight: 10, CommitTimeout: time.Minute,
		}
		f.Batcher = groupcommit.New(f.workers, limits, f.commit)

		var last <-chan error
		for _, item := range []string{"a", "b", "c", "d", "e"} {
			mustBeBrief = item < "d"
			last = f.submit(t.Context(), "org", item, 1)
		}
		require.NoError(t, <-last)
		require.Equal(t, [][]string{{"a"}, {"b"}, {"c", "d", "e"}}, f.committed["org"])
	})
}
