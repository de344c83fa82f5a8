// Package budget limits what an organization spends. It keeps the budgets, says how each one stands, raises their alerts,
// and admits or refuses each new sandbox. docs/budgets.md has the rules, and docs/architecture.md the design of admission.
package budget

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Budget is a limit on some of an organization's spend. Its JSON is both what the API shows and what is stored.
type Budget struct {
	Name       string        `json:"name"`
	Product    spend.Product `json:"product"`
	Provider   string        `json:"provider,omitzero"`
	Repository string        `json:"repository,omitzero"`
	TagKey     string        `json:"tag_key,omitzero"`
	TagValue   string        `json:"tag_value,omitzero"`
	Period     Period        `json:"period"`
	// Limit and MaxRunning are zero where there is no such limit.
	Limit      pricing.Money `json:"limit_usd,omitzero"`
	MaxRunning int64         `json:"max_running,omitzero"`
	Action     Action        `json:"action"`
}

// Action is what happens at a budget's limit. Each does all that the one before it does.
type Action string

// The actions of a budget.
const (
	Alert Action = "alert"
	Block Action = "block"
	Stop  Action = "stop"
)

// Actions lists every action.
var Actions = []Action{Alert, Block, Stop}

// Period is how often a budget starts afresh.
type Period string

// The periods of a budget.
const (
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
)

// Periods lists every period.
var Periods = []Period{Day, Week, Month}

// Around returns the day, the week from Monday or the month that holds t, in t's zone.
func (p Period) Around(t time.Time) domain.Period {
	switch p {
	case Day:
		return domain.Period{From: domain.DayOffset(t, 0), To: domain.DayOffset(t, 1)}
	case Week:
		sinceMonday := (int(t.Weekday()) + 6) % 7
		return domain.Period{From: domain.DayOffset(t, -sinceMonday), To: domain.DayOffset(t, 7-sinceMonday)}
	default:
		return domain.Period{From: domain.MonthOffset(t, 0), To: domain.MonthOffset(t, 1)}
	}
}

// Key is the budget's identity, in which letter case does not matter.
func (b Budget) Key() string {
	return domain.Normalize(b.Name)
}

// IsPerValue reports whether each value of a tag key has an allowance of its own.
func (b Budget) IsPerValue() bool {
	return b.TagKey != "" && b.TagValue == ""
}

// Blocks reports whether the budget can refuse a sandbox.
func (b Budget) Blocks() bool {
	return b.Action != Alert && b.Scope("").HasSandboxes()
}

// Scope returns the spend that counts against the budget. value is the tag's, for a budget that IsPerValue.
func (b Budget) Scope(value string) spend.Scope {
	if !b.IsPerValue() {
		value = b.TagValue
	}
	return spend.Scope{Product: b.Product, Provider: b.Provider, Repository: b.Repository, Tag: sandbox.Tag{Key: b.TagKey, Value: value}}
}

// IsExceededBy reports whether spend has reached the limit.
func (b Budget) IsExceededBy(spent pricing.Money) bool {
	return b.Limit > 0 && spent >= b.Limit
}

// IsNear reports whether spend has reached 80% of the limit.
func (b Budget) IsNear(spent pricing.Money) bool {
	return isNear(spent, b.Limit)
}

func isNear[T ~int64](used, limit T) bool {
	return limit > 0 && used >= limit-limit/5
}

// dimension is a way to slice sandboxes: those of one provider or of all, and then by a tag key or not at all.
type dimension struct {
	provider string
	tagKey   string
}

func (b Budget) dimension() dimension {
	return dimension{provider: b.Provider, tagKey: b.TagKey}
}

// slice returns the value that a sandbox has in the dimension, and false if it is not in it.
func (d dimension) slice(provider string, tags sandbox.Tags) (value string, ok bool) {
	switch {
	case d.provider != "" && d.provider != provider:
		return "", false
	case d.tagKey == "":
		return "", true
	default:
		return tags.Value(d.tagKey)
	}
}
