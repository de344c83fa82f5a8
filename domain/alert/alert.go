// Package alert tells an organization what needs its attention, on the pages and at its Slack and webhook destinations.
package alert

import (
	"encoding/json"
	"time"

	"autopilot/domain/pricing"
)

// Type is what an alert is about. The values are part of the JSON API.
type Type string

// The types of alert.
const (
	BudgetWarning    Type = "budget.warning"
	BudgetExceeded   Type = "budget.exceeded"
	SpendSpike       Type = "spend.spike"
	SandboxForgotten Type = "sandbox.forgotten"
	SourceSilent     Type = "source.silent"
	ProviderTrouble  Type = "provider.trouble"
	CIRescue         Type = "ci.rescue"
	KeyExpiring      Type = "key.expiring"
)

// Types lists every type.
var Types = []Type{BudgetWarning, BudgetExceeded, SpendSpike, SandboxForgotten, SourceSilent, ProviderTrouble, CIRescue, KeyExpiring}

var labels = map[Type]string{
	BudgetWarning:    "Budget warning",
	BudgetExceeded:   "Budget exceeded",
	SpendSpike:       "Spend spike",
	SandboxForgotten: "Forgotten sandboxes",
	SourceSilent:     "Silent source",
	ProviderTrouble:  "Provider trouble",
	CIRescue:         "CI rescue",
	KeyExpiring:      "Expiring key",
	Digest:           "Digest",
	Test:             "Test",
}

// Label names the type for a reader.
func (t Type) Label() string {
	return labels[t]
}

// Finding is something that a monitor sees. A monitor reports it again and again for as long as it is true,
// and it becomes an alert only the first time.
type Finding struct {
	Type Type
	// Key tells it from the organization's other findings of the same type.
	Key string
	// Title and Text are plain text. Between them they say what happened, and what it costs.
	Title string
	Text  string
	Cost  pricing.Money
	// Path leads to the page with the rows behind it. It has a query, but names no organization.
	Path string
	// Data is what a webhook gets.
	Data map[string]any
	// Until is when it stops being open, unless it is found again with a later time.
	Until time.Time
}

// Alert is a Finding as it was first seen. Only its Until changes afterward.
type Alert struct {
	ID       string
	Type     Type
	KeyHash  string
	Title    string
	Text     string
	Cost     pricing.Money
	Path     string
	Data     json.RawMessage // an object
	RaisedAt time.Time
	Until    time.Time
}
