package connection

import (
	"slices"
	"time"

	"autopilot/domain"
)

// Window is a span of whole seconds that includes both of its ends, as GitHub's filter on a run's creation does.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Windows do not overlap, and are ordered newest first.
type Windows []Window

// with returns the windows and one more, which is merged with any that it overlaps.
func (ws Windows) with(added Window) Windows {
	added.From = added.From.Truncate(time.Second)
	var merged Windows
	for _, w := range ws {
		if w.To.Before(added.From) || w.From.After(added.To) {
			merged = append(merged, w)
		} else {
			added = Window{From: domain.Earlier(w.From, added.From), To: domain.Later(w.To, added.To)}
		}
	}
	merged = append(merged, added)
	slices.SortFunc(merged, func(a, b Window) int { return b.To.Compare(a.To) })
	return merged
}

// listedFrom returns what is left once the newest window has been listed from some time to its end.
func (ws Windows) listedFrom(from time.Time) Windows {
	if !from.After(ws[0].From) {
		return ws[1:]
	}
	return append(Windows{{From: ws[0].From, To: from.Add(-time.Second)}}, ws[1:]...)
}

// End returns the end of the newest window, or the zero time if there is none.
func (ws Windows) End() time.Time {
	if len(ws) == 0 {
		return time.Time{}
	}
	return ws[0].To
}
