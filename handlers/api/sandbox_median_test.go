package api_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestExpectedRunIsOfTheLatestRunsThatHaveHadADayToStop(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		var events []fields
		add := func(count int, age, length time.Duration) {
			for range count {
				id := fmt.Sprint(len(events))
				events = append(events, started("daytona", id, ago(age)), stopped("daytona", id, ago(age-length)))
			}
		}
		// The two middle groups are the 5,000. One more run from either side would move their median.
		add(3, 72*time.Hour, time.Hour)
		add(2500, 49*time.Hour, 3*time.Minute)
		add(2500, 48*time.Hour, time.Minute)
		add(1, time.Hour, time.Second)
		for batch := range slices.Chunk(events, 1000) {
			m.record(batch...)
		}

		restarted := m.restarted()
		restarted.Preload(t.Context())
		require.Equal(t, 120.0, restarted.route("daytona").ExpectedRun)
	})
}
