package sandbox

import (
	"slices"
	"sort"
	"time"
)

// This file holds the rules for a sandbox that both a client and its provider's feed report.
// The feed knows when billing starts and stops, and the client knows what the sandbox is for.

// feedTolerance is how far apart a client's report and the feed's can be, and still be about the same thing.
const feedTolerance = time.Minute

// feedTimeline holds a sandbox's events in order of time, for looking ahead.
type feedTimeline struct {
	openings, closings []*Event // the feed's
	clientOpenings     []*Event
}

func newFeedTimeline(sorted []*Event) (f feedTimeline) {
	for _, e := range sorted {
		switch {
		case e.Reporter == ByFeed && e.Type.Opens():
			f.openings = append(f.openings, e)
		case e.Reporter == ByFeed && e.Type.Closes():
			f.closings = append(f.closings, e)
		case e.Type.Opens():
			f.clientOpenings = append(f.clientOpenings, e)
		}
	}
	return f
}

// indexFrom returns the index of the first of sorted that is not before t.
func indexFrom(sorted []*Event, t time.Time) int {
	return sort.Search(len(sorted), func(i int) bool { return !sorted[i].At.Before(t) })
}

// nextFrom returns the first of sorted that is not before t, or nil.
func nextFrom(sorted []*Event, t time.Time) *Event {
	if i := indexFrom(sorted, t); i < len(sorted) {
		return sorted[i]
	}
	return nil
}

// openingNear returns the feed's opening that is nearest to t, if one is within feedTolerance.
func (f feedTimeline) openingNear(t time.Time) (nearest *Event) {
	i := indexFrom(f.openings, t)
	for _, e := range f.openings[max(0, i-1):min(len(f.openings), i+1)] {
		gap := e.At.Sub(t).Abs()
		if gap <= feedTolerance && (nearest == nil || gap < nearest.At.Sub(t).Abs()) {
			nearest = e
		}
	}
	return nearest
}

// closingFor returns the feed's closing of whatever is running at t, or nil if the feed's next event is an opening or it has none.
func (f feedTimeline) closingFor(t time.Time) *Event {
	closing := nextFrom(f.closings, t)
	opening := nextFrom(f.openings, t)
	if closing == nil || opening != nil && opening.At.Before(closing.At) {
		return nil
	}
	return closing
}

// feedCoversOpening reports whether e is a client's opening inside a feed's run, or within feedTolerance of one.
// Such an event opens nothing, and only adds to that run the details that it lacks.
func (r *replay) feedCoversOpening(e *Event) bool {
	if e.Reporter == ByFeed {
		return false
	}
	if r.feed.openingNear(e.At) != nil {
		return true // attachEchoes gives it to that run, which may not have begun yet
	}

	run := r.lastRun()
	if run == nil || !run.fromFeed {
		return false
	}
	end := run.StoppedAt
	if end.IsZero() {
		end = run.deadline()
		if closing := r.feed.closingFor(e.At); closing != nil {
			end = closing.At
		}
	}
	if e.At.Sub(end) > feedTolerance {
		return false
	}
	run.sources = append(run.sources, e)
	return true
}

// attachEchoes gives each client's opening that echoes one of the feed's to the run of that opening.
func (r *replay) attachEchoes() {
	for _, e := range r.feed.clientOpenings {
		if opening := r.feed.openingNear(e.At); opening != nil {
			run := r.drafts[r.startedBy(opening.At)-1]
			run.sources = append(run.sources, e)
		}
	}
}

// startedBy returns how many runs had started by t.
func (r *replay) startedBy(t time.Time) int {
	return sort.Search(len(r.drafts), func(i int) bool { return r.drafts[i].StartedAt.After(t) })
}

// attachOverriddenClosings lets a closing that lost to the feed's, or to an admin's, still give its run a size and a CPU time.
func (r *replay) attachOverriddenClosings(sorted []*Event) {
	for _, e := range sorted {
		if !e.Type.Closes() || e.Reporter == ByAdmin {
			continue
		}
		started := r.startedBy(e.At)
		var nearest *draftRun
		// After a quick restart, a client's closing can fall into the next run.
		for i := max(0, started-2); i < started; i++ {
			run := r.drafts[i]
			gap := run.StoppedAt.Sub(e.At).Abs()
			lostToFeed := run.closedByFeed && e.Reporter.isClient() && gap <= feedTolerance
			lostToAdmin := run.EndedByAdmin && i == started-1 && e.At.After(run.StoppedAt)
			if slices.Contains(run.sources, e) {
				nearest = nil
				break
			}
			if (lostToFeed || lostToAdmin) && (nearest == nil || gap < nearest.StoppedAt.Sub(e.At).Abs()) {
				nearest = run
			}
		}
		if nearest != nil {
			nearest.sources = append(nearest.sources, e)
		}
	}
}

// feedOverridesClosing reports whether e is a client's closing of a run that the feed closes itself.
func (r *replay) feedOverridesClosing(e *Event) bool {
	if e.Reporter == ByFeed {
		return false
	}
	run := r.openRun()
	closing := r.feed.closingFor(e.At)
	if run == nil || !run.fromFeed {
		// Here the feed saw no start. A much later closing, such as the deletion of a stopped sandbox, is not this run's end.
		return closing != nil && closing.At.Sub(e.At) <= feedTolerance
	}
	if closing != nil {
		return true
	}

	// If the client reopens in step with this run's start, its closing was a late report about the run before.
	reopening := nextFrom(r.feed.clientOpenings, e.At)
	if reopening == nil {
		return false
	}
	echoed := r.feed.openingNear(reopening.At)
	return echoed != nil && echoed.At.Before(e.At) && len(r.drafts) > 1
}
