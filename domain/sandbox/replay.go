package sandbox

import (
	"cmp"
	"slices"
	"time"
)

// replay derives a sandbox's runs from its events. It is a pure function of the set of events,
// which is why neither their order of arrival nor their repetition can matter.
type replay struct {
	feed   feedTimeline
	drafts []*draftRun
	// effective holds the events that made a difference. Any other counts as a duplicate.
	effective map[*Event]bool
}

// draftRun is a run while its events are being read.
type draftRun struct {
	Run
	aliveAt      time.Time // the last sign of life
	sessionID    string    // the feed's id for the run, if it has one
	fromFeed     bool
	closedByFeed bool
	// sources are the events that may give the run its size, tags and so on.
	sources []*Event
}

// deadline returns when the run is taken to end if it has no stop.
func (d *draftRun) deadline() time.Time {
	capAt := d.aliveAt.Add(Cap)
	if !d.ExpiresAt.IsZero() && d.ExpiresAt.Before(capAt) {
		return d.ExpiresAt
	}
	return capAt
}

// instant is the events that happened at one time, by what they do.
type instant struct {
	at                                        time.Time
	openings, extensions, closings, adminEnds []*Event
	// goesOn means that the next event extends or closes a run, and so expects one to be open.
	goesOn bool
}

// replayEvents returns the runs, not yet priced, of events in their order of arrival.
func replayEvents(events []Event) (runs []Run, effective map[*Event]bool) {
	sorted, voided := applyCorrections(events)
	slices.SortFunc(sorted, compareEvents)
	sorted, repeats := splitSessionRepeats(sorted)

	r := replay{feed: newFeedTimeline(sorted), effective: map[*Event]bool{}}
	for rest := sorted; len(rest) > 0; {
		var now instant
		now, rest = r.nextInstant(rest)
		r.apply(now)
	}
	r.attachEchoes()
	r.attachOverriddenClosings(sorted)
	r.applyEarlyStop(sorted)
	r.attachSessionRepeats(repeats)

	var previous runDetails
	for i, draft := range r.drafts {
		previous = r.mergeSources(draft, previous)
		run := draft.finish(previous)
		run.Number = i + 1
		run.Voided = voided
		runs = append(runs, run)
	}
	return runs, r.effective
}

// nextInstant takes the events of the earliest time, leaving out a client's events where the feed has the last word.
func (r *replay) nextInstant(events []*Event) (now instant, rest []*Event) {
	now.at = events[0].At
	for ; len(events) > 0 && events[0].At.Equal(now.at); events = events[1:] {
		switch e := events[0]; {
		case e.Type == EventExtended:
			now.extensions = append(now.extensions, e)
		case e.Type.Closes() && e.Reporter == ByAdmin:
			now.adminEnds = append(now.adminEnds, e)
		case e.Type.Closes() && !r.feedOverridesClosing(e):
			now.closings = append(now.closings, e)
		case e.Type.Opens() && !r.feedCoversOpening(e):
			now.openings = append(now.openings, e)
		}
	}
	now.goesOn = len(events) > 0 && (events[0].Type.Closes() || events[0].Type == EventExtended)
	return now, events
}

// apply puts first whichever of opening and closing changes the state, so that a restart at one instant
// gives two runs, and a start and a stop at one instant give one of no length.
func (r *replay) apply(now instant) {
	if r.isRestart(now) {
		r.close(now.closings)
		now.closings = nil
	}
	r.open(now.openings)
	r.showLife(now)
	r.close(now.closings)
	r.close(now.adminEnds)
}

func (r *replay) isRestart(now instant) bool {
	run := r.openRun()
	if run == nil || len(now.openings) == 0 || len(now.closings) == 0 {
		return false
	}
	// Past its deadline the run may be over already, so a start and a stop are a new, empty run unless something says otherwise.
	return !now.at.After(run.deadline()) || now.goesOn || now.closings[0].Type == EventPaused
}

func (r *replay) lastRun() *draftRun {
	if len(r.drafts) == 0 {
		return nil
	}
	return r.drafts[len(r.drafts)-1]
}

func (r *replay) openRun() *draftRun {
	if last := r.lastRun(); last != nil && last.StoppedAt.IsZero() {
		return last
	}
	return nil
}

func (r *replay) open(openings []*Event) {
	if len(openings) == 0 {
		return
	}
	first := openings[0]
	run := r.openRun()
	isNew := run == nil || first.At.After(run.deadline()) || run.isSupersededBy(first)
	if isNew {
		// A run that was never closed is known to be over by now, whatever its expiry said.
		if run != nil && (run.ExpiresAt.IsZero() || run.ExpiresAt.After(first.At)) {
			run.ExpiresAt = first.At
		}
		run = &draftRun{Run: Run{Key: first.Key, StartedAt: first.At}}
		r.drafts = append(r.drafts, run)
		r.effective[first] = true
	}

	for _, e := range openings {
		// A feed can report one start twice, at slightly different times and with different details.
		if isNew || e.Reporter == ByFeed {
			run.sources = append(run.sources, e)
		}
		if e.Type == EventResumed && e == first {
			r.effective[e] = true // it moves the cap. So does a repeated start, but that has always counted as a duplicate.
		}
		run.fromFeed = run.fromFeed || e.Reporter == ByFeed
		run.sessionID = cmp.Or(run.sessionID, e.SessionID)
	}
}

// showLife takes the openings and extensions of an instant as a sign of life, and takes the latest expiry among them.
func (r *replay) showLife(now instant) {
	run := r.openRun()
	if run == nil || len(now.openings)+len(now.extensions) == 0 {
		return
	}
	run.aliveAt = now.at
	if len(now.extensions) > 0 {
		r.effective[now.extensions[0]] = true
		if now.at.After(run.ExpiresAt) {
			run.ExpiresAt = time.Time{}
		}
	}

	latest := slices.MaxFunc(slices.Concat(now.openings, now.extensions), func(a, b *Event) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	if !latest.ExpiresAt.IsZero() && !latest.ExpiresAt.Equal(run.ExpiresAt) {
		run.ExpiresAt = latest.ExpiresAt
		r.effective[latest] = true
	}
}

func (r *replay) close(closings []*Event) {
	run := r.openRun()
	if run == nil || len(closings) == 0 {
		return
	}
	first := closings[0]
	run.StoppedAt = first.At
	run.Paused = first.Type == EventPaused
	run.EndedByAdmin = first.Reporter == ByAdmin
	run.closedByFeed = slices.ContainsFunc(closings, func(e *Event) bool { return e.Reporter == ByFeed })
	run.sources = append(run.sources, closings...)
	r.effective[first] = true
}

// applyEarlyStop ends a sandbox's only start at zero run time if a client's stop comes before it and nothing comes after.
// The two reports then came from clocks that disagree, and the sandbox is not still running.
func (r *replay) applyEarlyStop(sorted []*Event) {
	run := r.openRun()
	if len(r.drafts) != 1 || run == nil || run.sources[0].Type != EventStarted || run.aliveAt.After(run.StartedAt) {
		return
	}
	for _, e := range slices.Backward(sorted) {
		if e.Type == EventStopped && e.Reporter.isClient() && e.At.Before(run.StartedAt) {
			r.close([]*Event{e})
			return
		}
	}
}
