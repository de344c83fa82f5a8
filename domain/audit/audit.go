// Package audit records who changed what, when, from what and to what. Package auditlog reads the records back.
package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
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
	// Organization has the name and the time zone, how long data is kept, and the secrets that were removed as unreadable.
	Organization Area = "organization"
	// People has members, their roles and invitations.
	People  Area = "people"
	Keys    Area = "keys"
	SignIns Area = "sign_ins"
	// Corrections and Suggestions are apart from Sandboxes and CI, so that they cannot crowd settings out of Recent changes.
	Corrections Area = "corrections"
	Suggestions Area = "suggestions"
	// ListPrices has the imports that change prices for the whole installation. Every organization gets a copy of each.
	ListPrices Area = "list_prices"
)

// Areas lists every area, in the order of the menu.
var Areas = []Area{Sandboxes, Corrections, CI, Suggestions, Budgets, Billing, Alerts, Keys, People, Organization, ListPrices, SignIns}

// The authors of changes that no member or key made.
const (
	System      = "AutoPilot"
	CommandLine = "Command line"
	// NotSignedIn is whoever gave a wrong password, who may not be the account's holder.
	NotSignedIn = "Not signed in"
)

// Unset is the value of a field that was not set.
const Unset = "null"

// Change is one field's change. From and To are JSON values.
type Change struct {
	OrgID   string
	Area    Area
	At      time.Time
	By      string // an Actor's name, which outlasts a membership or a key, or System
	Subject string // what the field belongs to, in words: "acme/api", "Rate for modal"
	Field   string
	From    string
	To      string
}

// Follows reports whether c belongs to the same save as the change before it. Diff lists fields in order of name, once each.
func (c Change) Follows(previous Change) bool {
	return c.OrgID == previous.OrgID && c.Area == previous.Area && c.At.Equal(previous.At) &&
		c.By == previous.By && c.Subject == previous.Subject && c.Field > previous.Field
}

// Actor is whoever makes a change. An account.Caller is one.
type Actor interface {
	OrgID() string
	Name() string
}

// Edit says who changed what and when. Diff turns it into one Change for each field.
type Edit struct {
	Caller  Actor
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
			OrgID:   e.Caller.OrgID(),
			Area:    e.Area,
			At:      e.At,
			By:      e.Caller.Name(),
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
