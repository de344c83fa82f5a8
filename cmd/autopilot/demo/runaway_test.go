package demo

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheRunawayIsCaughtWithinTheLastDayAtAnyHour(t *testing.T) {
	first := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
	for end := first; end.Before(first.Add(day)); end = end.Add(7 * time.Minute) {
		runaway := PlantedRunaway(end)
		require.True(t, runaway.Spike.Contains(runaway.Start))
		require.WithinRange(t, runaway.Spike.To, end.Add(-day-monitorInterval), end.Add(-monitorInterval))
	}
}
