package focus

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// ListBasis says where a row's list cost comes from. The values are part of the export.
type ListBasis string

const (
	// ListUnknown means that the row has no list cost.
	ListUnknown ListBasis = ""
	// ListAsCharged means that the list price was paid, so the list cost is the cost.
	ListAsCharged ListBasis = "as_charged"
	// ListCurrent means that another price was paid, and the list cost is worked out from today's price book.
	ListCurrent ListBasis = "current_list_price"
)

// Row is what one kind of machine cost in one day. A nil figure is not known.
type Row struct {
	// Period is a day, or the part of one that lies within the query's period and one UTC month.
	Period  domain.Period
	Product spend.Product
	// Provider is the name that the API uses, and ProviderName the one that people do.
	Provider, ProviderName string
	// SKU is a sandbox's size and GPUs, or a runner's label. It may be empty.
	SKU string
	// Note names the assumption that sets the row apart from others of its SKU, if there is one.
	Note string
	// Tag has an empty key unless the row is for one value of the query's key.
	Tag sandbox.Tag

	Cost      pricing.Money
	ListCost  *pricing.Money
	ListBasis ListBasis

	// RunMS is no Duration, since a day of very many sandboxes would overflow one.
	RunMS *int64
	// BilledTime is after each job's rounding. ListPerMinute is set only where the two multiply to ListCost.
	BilledTime    *time.Duration
	ListPerMinute *pricing.Money
}

// BillingPeriod returns the UTC month that the row lies in.
func (r Row) BillingPeriod() domain.Period {
	return utcMonthOf(r.Period.From)
}

// ServiceName names the provider's product.
func (r Row) ServiceName() string {
	switch {
	case r.Product == spend.CI:
		return r.ProviderName + " CI runners"
	case strings.HasSuffix(r.ProviderName, " Sandbox"): // already the name of a product
		return r.ProviderName
	default:
		return r.ProviderName + " sandboxes"
	}
}

// Description says what was paid for, such as "Modal sandboxes, md, default size".
func (r Row) Description() string {
	parts := slices.DeleteFunc([]string{r.ServiceName(), r.SKU, r.Note}, func(part string) bool { return part == "" })
	return strings.Join(parts, ", ")
}

// compareRows orders one day's rows, so that the same data always gives the same file.
func compareRows(a, b Row) int {
	return cmp.Or(
		cmp.Compare(a.Product, b.Product),
		cmp.Compare(a.Provider, b.Provider),
		cmp.Compare(a.SKU, b.SKU),
		cmp.Compare(a.Note, b.Note),
		a.Tag.Compare(b.Tag),
		cmp.Compare(a.ListBasis, b.ListBasis),
		cmp.Compare(a.Cost, b.Cost),
		cmp.Compare(domain.OrZero(a.RunMS), domain.OrZero(b.RunMS)),
	)
}

// chargePeriods cuts a period at its zone's midnights, and where a UTC month ends, since a row must lie within its billing period.
func chargePeriods(period domain.Period) (days []domain.Period) {
	zone := period.From.Location()
	for from := period.From; from.Before(period.To); {
		ends := []time.Time{domain.DayOffset(from, 1), utcMonthOf(from).To, period.To}
		to := slices.MinFunc(ends, time.Time.Compare).In(zone)
		days = append(days, domain.Period{From: from, To: to})
		from = to
	}
	return days
}

func utcMonthOf(t time.Time) domain.Period {
	return billing.MonthOf(t.UTC()).Period(time.UTC)
}
