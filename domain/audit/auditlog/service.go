// Package auditlog reads the audit log for callers who may see it.
//
// Admins read all of it. Members see only the recent changes of the settings that they can read.
package auditlog

import (
	"context"
	"slices"
	"time"

	"autopilot/domain/audit"
)

// Entry is one save: the changes that someone made to one subject at once.
type Entry struct {
	ID      string
	Area    audit.Area
	At      time.Time
	By      string
	Subject string
	Changes []audit.Change // in the order that they were stored
}

// Change returns the change to a field, if the save has one.
func (e Entry) Change(field string) (change audit.Change, found bool) {
	i := slices.IndexFunc(e.Changes, func(c audit.Change) bool { return c.Field == field })
	if i < 0 {
		return change, false
	}
	return e.Changes[i], true
}

// Position is a place in the log, which is in order of time and then of id.
type Position struct {
	UnixMilli int64
	ID        string
}

func (e Entry) position() *Position {
	return &Position{UnixMilli: e.At.UnixMilli(), ID: e.ID}
}

// Filter selects entries in a Store. The zero value selects all.
type Filter struct {
	Areas         []audit.Area
	SubjectPrefix string
	From          time.Time // included
	Before        *Position // left out

	// Who and SignInTerms only spare the service most of what would not match. A store may return more than they select.
	Who         string // a part of the author's name, in lowercase
	SignInTerms []SignInTerm
}

// SignInTerm is one word of a search, put so that a store can try it on sign-ins, which far outnumber all other entries.
// It holds the word and the stored events whose wording has it, all in lowercase. A sign-in must contain one of them.
type SignInTerm []string

// Store reads the audit log. Each area's own store writes to it, in the transaction that makes the change.
type Store interface {
	Latest(ctx context.Context, orgID string, area audit.Area, limit int) ([]audit.Change, error)
	// Entries returns the latest saves that pass a filter, newest first, each with all of its changes.
	Entries(ctx context.Context, orgID string, filter Filter, limit int) ([]Entry, error)
}

// Service gives callers access to the audit log.
type Service struct {
	store Store
}

// NewService returns a Service over store.
func NewService(store Store) *Service {
	return &Service{store: store}
}
