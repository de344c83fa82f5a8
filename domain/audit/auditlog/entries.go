package auditlog

import (
	"context"
	"slices"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// Entry is one save: the changes that someone made to one subject at once.
type Entry struct {
	At      time.Time
	By      string
	Subject string
	Changes []audit.Change // in the order that they were stored
}

// EntryQuery asks for the latest entries of an area.
type EntryQuery struct {
	Area          audit.Area
	SubjectPrefix string // empty for every subject
	Limit         int
}

// Entries returns the latest saves, newest first, each with all of its changes.
func (s *Service) Entries(ctx context.Context, caller account.Caller, query EntryQuery) ([]Entry, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	changes, err := s.store.AtLatestTimes(ctx, caller.Org.ID, query)
	if err != nil {
		return nil, err
	}

	entries := groupBySave(changes)
	slices.Reverse(entries)
	return entries[:min(len(entries), query.Limit)], nil
}

// groupBySave takes changes oldest first. The log stores no id for a save, but the changes of one are adjacent.
func groupBySave(changes []audit.Change) []Entry {
	var entries []Entry
	for _, change := range changes {
		if len(entries) == 0 || !entries[len(entries)-1].continuesWith(change) {
			entries = append(entries, Entry{At: change.At, By: change.By, Subject: change.Subject})
		}
		last := &entries[len(entries)-1]
		last.Changes = append(last.Changes, change)
	}
	return entries
}

// continuesWith also tells two saves of one millisecond apart where it can: Diff lists fields in order of name, once each.
func (e Entry) continuesWith(change audit.Change) bool {
	previous := e.Changes[len(e.Changes)-1]
	return change.At.Equal(e.At) && change.By == e.By && change.Subject == e.Subject && change.Field > previous.Field
}
