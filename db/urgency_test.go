package db

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnotherUrgentWriteIsExpectedForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &DB{session: session{dialect: SQLite}}
		require.False(t, d.HasUrgentWriters())
		require.NoError(t, d.urgency.during(func() error { return nil }))
		time.Sleep(urgencyLasts - time.Second)
		require.True(t, d.HasUrgentWriters())
		time.Sleep(time.Second)
		require.False(t, d.HasUrgentWriters())
	})
}

func TestAReportGivesWayToAQueueOfUrgentWritesButNotForLong(t *testing.T) {
	const brief = 10*giveWayPoll - time.Millisecond
	for name, c := range map[string]struct {
		writes []time.Duration
		want   time.Duration
	}{
		"one is no queue": {[]time.Duration{time.Minute}, 0},
		"a queue":         {[]time.Duration{time.Minute, brief}, 10 * giveWayPoll},
		"a flood":         {[]time.Duration{time.Minute, time.Minute}, maxGiveWay},
	} {
		synctest.Test(t, func(t *testing.T) {
			var u urgency
			for _, length := range c.writes {
				go u.during(func() error { time.Sleep(length); return nil }) //nolint:errcheck // it returns nil
			}
			synctest.Wait()

			began := time.Now()
			u.giveWay(t.Context())
			require.Equal(t, c.want, time.Since(began), name)
			time.Sleep(time.Minute)
		})
	}
}
