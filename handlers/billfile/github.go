package billfile

import (
	"math/bits"
	"strings"

	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// githubLayout is the usage report since May 2025, detailed or summarized.
var githubLayout = layout{
	headings: [fieldCount][]string{
		dateField:       {"date", "formatted_date", "usage_at"},
		productField:    {"product"},
		itemField:       {"sku"},
		unitField:       {"unit_type"},
		quantityField:   {"quantity"},
		priceField:      {"applied_cost_per_quantity"},
		grossField:      {"gross_amount"},
		billedField:     {"net_amount"},
		ownerField:      {"organization"},
		repositoryField: {"repository", "repository_name"},
		workflowField:   {"workflow_path"},
	},
	required: []field{productField, itemField, unitField, quantityField, priceField, grossField, billedField},
	line: func(c *cellReader) (bills.Line, bool) {
		line, _, counts := actionsLine(c)
		if counts {
			line.Gross = c.money(grossField)
			line.Billed = c.money(billedField)
		}
		return line, counts
	},
}

// legacyGitHubLayout has no amounts. Its price already includes its Multiplier.
var legacyGitHubLayout = layout{
	headings: [fieldCount][]string{
		dateField:       {"Date"},
		productField:    {"Product"},
		itemField:       {"SKU"},
		unitField:       {"Unit Type"},
		quantityField:   {"Quantity"},
		priceField:      {"Price Per Unit ($)"},
		ownerField:      {"Owner"},
		repositoryField: {"Repository Slug"},
		workflowField:   {"Actions Workflow"},
	},
	required: []field{productField, itemField, unitField, quantityField, priceField},
	line: func(c *cellReader) (bills.Line, bool) {
		line, minutes, counts := actionsLine(c)
		gross, err := multiply(minutes, line.PricePerMinute)
		c.fail(quantityField, err)
		line.Gross, line.Billed, line.BilledUnknown = gross, gross, true
		return line, counts
	},
}

// actionsLine reads what every generation of the report has. It also returns the exact minutes, in billionths.
func actionsLine(c *cellReader) (line bills.Line, minutes pricing.Money, counts bool) {
	// A row that does not count can still settle the order of the file's dates.
	day := c.day(dateField)
	if !strings.EqualFold(c.label(productField), "actions") || strings.TrimSuffix(strings.ToLower(c.label(unitField)), "s") != "minute" {
		return bills.Line{}, 0, false
	}

	minutes = c.money(quantityField)
	return bills.Line{
		Kind: bills.GitHubUsage, Provider: "github", Product: spend.CI, Day: day,
		Item:           presentSKU(c.label(itemField)),
		Repository:     repositoryName(c.text(ownerField), c.text(repositoryField)),
		WorkflowPath:   c.text(workflowField),
		Minutes:        minutes.Dollars(),
		PricePerMinute: c.money(priceField),
	}, minutes, true
}

var skuSpelling = strings.NewReplacer(
	"compute - ", "actions_", "ubuntu", "linux", "macos_xlarge", "macos_xl", "macos_large", "macos_l", " ", "_", "-", "_")

// presentSKU turns "Compute - UBUNTU_4_CORE" and "Actions Linux 4-core" into actions_linux_4_core.
func presentSKU(sku string) string {
	return skuSpelling.Replace(strings.ToLower(sku))
}

func repositoryName(owner, name string) string {
	switch {
	case strings.Contains(name, "/"):
		return strings.ToLower(name)
	case owner == "" || name == "":
		return ""
	default:
		return strings.ToLower(owner + "/" + name)
	}
}

// multiply returns the product of two numbers in billionths. A half rounds away from zero.
func multiply(a, b pricing.Money) (pricing.Money, error) {
	const one = uint64(pricing.Dollar)
	high, low := bits.Mul64(uint64(a.Abs()), uint64(b.Abs()))
	if high >= one {
		return 0, errHugeNumber
	}
	product, remainder := bits.Div64(high, low, one)
	if product >= uint64(bills.MaxAmount) {
		return 0, errHugeNumber
	}
	if remainder >= one/2 {
		product++
	}
	if (a < 0) != (b < 0) {
		return -pricing.Money(product), nil
	}
	return pricing.Money(product), nil
}
