package bills

import (
	"time"

	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// Kind is the form that a bill came in. The values are stored, and are part of the JSON API.
type Kind string

// The kinds of bill.
const (
	GitHubUsage Kind = "github"
	ModalReport Kind = "modal"
	Totals      Kind = "totals"
)

// Line is what a provider charged for one thing over some days. It holds nobody's name.
type Line struct {
	Kind     Kind
	Provider string
	// Product is empty if the bill does not say.
	Product spend.Product
	// Day is midnight UTC of the date that the bill gives. For a WholeMonth it is that month's first.
	Day        time.Time
	WholeMonth bool

	// Item is GitHub's SKU in its present spelling, such as actions_linux_4_core, or Modal's resource. It may be empty.
	Item string
	// Repository is owner/name in lower case, or empty.
	Repository   string
	WorkflowPath string
	// Minutes and PricePerMinute are zero where the bill has none.
	Minutes        float64
	PricePerMinute pricing.Money

	// Gross is before discounts and included minutes, and Billed after them.
	Gross, Billed pricing.Money
	// BilledUnknown marks a bill with no amounts. Gross is then minutes times price, and Billed is the same.
	BilledUnknown bool
}

// IsCredit reports whether a line only gives money back. Usage that is discounted to below zero is still a charge.
func (l Line) IsCredit() bool {
	return l.Billed < 0 && l.Gross <= 0
}

// LineKey is equal for lines that can be added up.
type LineKey struct {
	attributes Line
	isCredit   bool
}

// Key leaves out a line's quantities. It keeps credits apart from charges, whose gross they would otherwise lower.
func (l Line) Key() LineKey {
	key := LineKey{attributes: l, isCredit: l.IsCredit()}
	key.attributes.Minutes, key.attributes.Gross, key.attributes.Billed = 0, 0, 0
	return key
}
