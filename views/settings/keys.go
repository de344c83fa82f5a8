// Package settings holds the pages under Settings.
package settings

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// OrganizationHolder is the choice of holder that makes a key the organization's.
const OrganizationHolder = "organization"

// expiryWarning is how long before its end a key is marked.
const expiryWarning = 14 * 24 * time.Hour

// Keys is the API keys page.
type Keys struct {
	Caller account.Caller
	Here   ui.Link
	Now    time.Time
	Keys   []account.Key
	Form   ui.Form
	Secret string // of the key just made
}

var holderOptions = []ui.Option{
	{Value: OrganizationHolder, Label: "The organization", Hint: "Outlasts whoever made it. Use it for production and automation."},
	{Value: "me", Label: "You", Hint: "Stops working if you leave."},
}

var scopeHints = map[account.Scope]string{
	account.ScopeSandboxRoute:  "Route sandboxes and report their starts and stops.",
	account.ScopeCIRoute:       "Route GitHub Actions jobs.",
	account.ScopeRead:          "Read reports, history and settings.",
	account.ScopeSettingsWrite: "Change settings and budgets, correct runs, close months, and turn on retention, which deletes history. Nothing about people or keys.",
	account.ScopeAuditRead:     "Read the audit log.",
}

func (v Keys) scopeOptions() (options []ui.Option) {
	for _, scope := range account.Scopes {
		if v.Caller.Role.CanGrant(scope) {
			options = append(options, ui.Option{Value: string(scope), Label: string(scope), Hint: scopeHints[scope]})
		}
	}
	return options
}

func (v Keys) summary() string {
	if v.Caller.IsAdmin() {
		return "Keys let programs call the API in " + v.Caller.Org.Name + ". As an admin you see everyone's."
	}
	return "A key acts for you in " + v.Caller.Org.Name + ", and stops working if you leave. For production, ask an admin for a key of the organization."
}

func (v Keys) listTitle() string {
	if v.Caller.IsAdmin() {
		return "All keys"
	}
	return "Your keys"
}

func (v Keys) listing() ui.Listing {
	return ui.Listing{Name: "keys", Noun: "keys", Here: v.Here, PageSize: 50}
}

// rows puts the organization's keys first.
func (v Keys) rows() ([]account.Key, ui.Paging) {
	keys := slices.SortedStableFunc(slices.Values(v.Keys), func(a, b account.Key) int { return domain.TrueFirst(!a.IsPersonal(), !b.IsPersonal()) })
	return ui.PageOf(v.listing(), ui.Matching(v.listing(), keys, func(key account.Key) string {
		return key.Label() + " " + holderOf(key) + " " + key.CreatedBy + " " + domain.Join(key.Scopes)
	}))
}

func holderOf(key account.Key) string {
	if key.IsPersonal() {
		return key.Holder.Email
	}
	return "Organization"
}

func (v Keys) expiresSoon(key account.Key) bool {
	return key.HasExpired(v.Now.Add(expiryWarning))
}

// describeExpiry gives a key's end as the form took it, where that was a last day.
func (v Keys) describeExpiry(key account.Key) string {
	zone := v.Caller.Org.Zone
	switch day, isDay := key.LastDay(zone); {
	case isDay && key.HasExpired(v.Now):
		return "Expired after " + format.Date(day, zone)
	case isDay:
		return "Last day " + format.Date(day, zone)
	case key.HasExpired(v.Now):
		return "Expired " + format.Time(key.ExpiresAt, zone)
	default:
		return "Expires " + format.Time(key.ExpiresAt, zone)
	}
}

func describeLastUse(key account.Key, zone *time.Location) string {
	if key.LastUsedAt.IsZero() {
		return "Never used"
	}
	return "Last used " + format.Time(key.LastUsedAt, zone)
}

func askToGive(key account.Key) string {
	return "Make " + key.Name + " the organization's? It will go on working if " + key.Holder.Email + " leaves, and they know its secret."
}

func keyPath(key account.Key) string {
	return "/settings/keys/" + key.ID
}
