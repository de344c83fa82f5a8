package feeds

import (
	"time"

	"autopilot/domain/sandbox"
)

// wholeRun returns a closing event together with the start that it tells of, so that the run is metered even if the
// delivery of its start is lost. If that delivery does come, the two starts merge.
func wholeRun(startedAt time.Time, closing sandbox.Event) []sandbox.Event {
	if startedAt.IsZero() || !startedAt.Before(closing.At) {
		return ifTimed(closing)
	}

	opening := closing
	opening.Type = sandbox.EventStarted
	opening.At = startedAt
	opening.ActiveCPU = nil
	return []sandbox.Event{opening, closing}
}

// ifTimed returns the event, or nothing if its time could not be read.
func ifTimed(event sandbox.Event) []sandbox.Event {
	if event.At.IsZero() {
		return nil
	}
	return []sandbox.Event{event}
}
