package sandbox

// This file holds the rules for feeds that give each run an id. A feed can report one session's start or end several times,
// and date each report differently, but a session opens once and closes once.

// splitSessionRepeats keeps the earliest opening and the earliest closing of each session, and returns the others by session.
// An opening that is dated after its session's closing is a late report, and nothing would close the run that it opened.
// The exception is a much later resume, which shows that the provider has used the id again.
func splitSessionRepeats(sorted []*Event) (kept []*Event, repeats map[string][]*Event) {
	opened := map[string]bool{}
	closings := map[string]*Event{}

	kept = sorted[:0]
	for _, e := range sorted {
		id := e.SessionID
		closing := closings[id]
		switch {
		case id == "":
			kept = append(kept, e)
		case e.Type == EventResumed && closing != nil && e.At.Sub(closing.At) > feedTolerance:
			opened[id] = true
			delete(closings, id)
			kept = append(kept, e)
		case e.Type.Closes() && closing == nil:
			closings[id] = e
			kept = append(kept, e)
		case e.Type.Opens() && !opened[id] && (closing == nil || closing.At.Equal(e.At)):
			opened[id] = true
			kept = append(kept, e)
		default:
			if repeats == nil {
				repeats = map[string][]*Event{}
			}
			repeats[id] = append(repeats[id], e)
		}
	}
	return kept, repeats
}

// isSupersededBy reports whether an opening starts a later session than the run's, which means that the run's closing was lost.
func (d *draftRun) isSupersededBy(opening *Event) bool {
	isAnother := opening.SessionID != "" && opening.SessionID != d.sessionID
	return d.fromFeed && isAnother && opening.At.Sub(d.StartedAt) > feedTolerance
}

// attachSessionRepeats lets a repeated report still give its session's run the details that the earliest one lacks.
func (r *replay) attachSessionRepeats(repeats map[string][]*Event) {
	for _, run := range r.drafts {
		for _, source := range run.sources {
			run.sources = append(run.sources, repeats[source.SessionID]...)
			delete(repeats, source.SessionID)
		}
	}
}
