package settings

import (
	"cmp"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// The addresses of the Prices page and its forms.
const (
	PricesPath       = sandboxes.PricesPath
	RatePath         = PricesPath + "/rate"
	MachinePricePath = PricesPath + "/machine"
	RemoveRatePath   = PricesPath + "/remove"
	RepricePath      = PricesPath + "/reprice"
	RepricingsPath   = PricesPath + "/repricings"
)

// A form's "reprice" field is one of these, or a sandbox.RepriceScope that limits a repricing.
const (
	RepriceNone = "none"
	RepriceAll  = "all"
)

// PricesView is what the Prices page shows.
type PricesView struct {
	Prices     sandbox.Prices
	Names      ui.Names
	Zone       *time.Location
	Today      time.Time
	IsAdmin    bool
	Unpriced   []sandbox.UnpricedMachine
	Repricings []sandbox.Repricing
	Changes    []auditlog.Entry
	// RateForm is nil unless a rate is being edited.
	RateForm *ui.Form
	// MachineForm is empty unless the price of an unpriced machine was refused.
	MachineForm ui.Form
}

// DefaultBillingStep returns the step, in milliseconds, that the rate form saves when its field is left empty.
func DefaultBillingStep(listed pricing.SandboxProvider) int64 {
	return cmp.Or(listed.BillingIncrementMS, time.Second.Milliseconds())
}

// The names under which a form sends what its page showed.
const (
	RateField         = "rate"
	MachinePriceField = "machine_price"
)

// SavedMachinePrice returns an organization's price for one machine, or "" if it has none.
func SavedMachinePrice(prices sandbox.Prices, provider, machine string) string {
	dollars, found := domain.OrZero(prices.Rate(domain.Normalize(provider))).MachinePrices[domain.Normalize(machine)]
	if !found {
		return ""
	}
	return format.Price(dollars)
}

// editRateURL leads to a provider's rate form, with any further parameters as names and values in pairs.
func editRateURL(provider string, pairs ...string) string {
	return ui.Link{Path: PricesPath}.With("edit", provider).With(pairs...).String() + "#rate"
}
