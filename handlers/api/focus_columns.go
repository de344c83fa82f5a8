package api

import (
	"time"

	"autopilot/domain/account"
	"autopilot/domain/billing/focus"
	"autopilot/domain/pricing"
)

// focusColumns are the mandatory columns of FOCUS 1.4, the conditional ones that apply, and then our own.
var focusColumns = []string{
	"BilledCost", "BillingAccountId", "BillingAccountName", "BillingCurrency", "BillingPeriodStart", "BillingPeriodEnd",
	"ChargeCategory", "ChargeClass", "ChargeDescription", "ChargePeriodStart", "ChargePeriodEnd", "ContractedCost",
	"EffectiveCost", "HostProviderName", "InvoiceIssuerName", "ListCost", "PricingQuantity", "PricingUnit",
	"ServiceCategory", "ServiceName", "ServiceProviderName",
	"ConsumedQuantity", "ConsumedUnit", "ListUnitPrice", "ResourceId", "SkuId", "Tags",
	"x_Estimated", "x_ListCostBasis", "x_Product", "x_Provider",
}

func focusCells(caller account.Caller, row focus.Row) []string {
	cost := row.Cost.String()
	provider := textCell(row.ProviderName)
	month := row.BillingPeriod()
	var tags string
	if row.Tag.Key != "" {
		tags = tagsCell(map[string]string{row.Tag.Key: row.Tag.Value})
	}
	return []string{
		cost,
		caller.Org.ID,
		textCell(caller.Org.Name),
		"USD",
		focusTimeCell(month.From),
		focusTimeCell(month.To),
		"Usage",
		"", // ChargeClass is only for corrections.
		textCell(row.Description()),
		focusTimeCell(row.Period.From),
		focusTimeCell(row.Period.To.Add(time.Second - time.Nanosecond)), // rounded up, so that the period covers all of its cost
		cost,
		cost,
		provider,
		provider,
		optionalCell(row.ListCost, pricing.Money.String),
		optionalCell(row.BilledTime, func(d time.Duration) string { return numberCell(d.Minutes()) }),
		optionalCell(row.BilledTime, func(time.Duration) string { return "Minutes" }),
		"Compute",
		textCell(row.ServiceName()),
		provider,
		optionalCell(row.RunMS, func(ms int64) string { return numberCell(float64(ms) / 1000) }),
		optionalCell(row.RunMS, func(int64) string { return "Seconds" }),
		optionalCell(row.ListPerMinute, pricing.Money.String),
		"", // A row sums many sandboxes or jobs, so it has no ResourceId.
		textCell(row.SKU),
		tags,
		"true", // No cost here comes from an invoice.
		string(row.ListBasis),
		string(row.Product),
		textCell(row.Provider),
	}
}

// focusTimeCell drops any fraction of a second, which FOCUS does not allow.
func focusTimeCell(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}
