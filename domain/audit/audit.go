// Package audit records who changed which setting, when, from what and to what.
package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"autopilot/domain/account"
)

// Area is the part of the product that a change belongs to.
type Area string

// The areas that have an audit log.
const (
	Sandboxes Area = "sandboxes"
	CI        Area = "ci"
	Budgets   Area = "budgets"
	Alerts    Area = "alerts"
	Billing   Area = "billing"
)

// System is the author of a change that no person made.
const System = "AutoPilot"

// Unset is the value of a field that was not set.
const Unset = "null"

// Change is one field's change. From and To are JSON values.
type Change struct {
	OrgID   string
	Area    Area
	At      time.Time
	By      string // an email address, which outlasts the user's membership, or System
	Subject string // what the field belongs to, in words: "acme/api", "Rate for modal"
	Field   string
	From    string
	To      string
}

// Edit says who changed what and when. Diff turns it into one Change for each field.
type Edit struct {
	Caller  account.Caller
	Area    Area
	At      time.Time
	Subject string
}

// Diff returns a Change for every field that differs between the JSON objects of before and after.
// Either may be nil, for something added or removed.
func (e Edit) Diff(before, after any) ([]Change, error) {
	from, err := fieldsOf(before)
	if err != nil {
		return nil, err
	}
	to, err := fieldsOf(after)
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)

	var changes []Change
	for _, name := range slices.Compact(names) {
		change := Change{
			OrgID:   e.Caller.Org.ID,
			Area:    e.Area,
			At:      e.At,
			By:      e.Caller.User.Email,
			Subject: e.Subject,
			Field:   name,
			From:    jsonText(from[name]),
			To:      jsonText(to[name]),
		}
		if change.From != change.To {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func fieldsOf(value any) (fields map[string]json.RawMessage, err error) {
	raw, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(raw, &fields)
	}
	if err != nil {
		return nil, fmt.Errorf("audit: read the fields of %T: %w", value, err)
	}
	return fields, nil
}

func jsonText(value json.RawMessage) string {
	if value == nil {
		return Unset
	}
	return string(value)
}

// Store reads the audit log. Each area's own store writes to it, in the transaction that makes the change.
type Store interface {
	Latest(ctx context.Context, orgID string, area Area, limit int) ([]Change, error)
	// AtLatestTimes returns, oldest first, every matching change of the last query.Limit instants that have any.
	AtLatestTimes(ctx context.Context, orgID string, query EntryQuery) ([]Change, error)
}

// Service gives callers access to the audit log.
type Service struct {
	store Store
}

// NewService returns a Service over store.
func NewService(store Store) *Service {
	return &Service{store: store}
}

// Latest returns an area's changes, newest first.
func (s *Service) Latest(ctx context.Context, caller account.Caller, area Area, limit int) ([]Change, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.store.Latest(ctx, caller.Org.ID, area, limit)
}
