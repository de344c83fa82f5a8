package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"autopilot/domain/billing/bills"
	"autopilot/domain/ci/runners"
	"autopilot/domain/spend"
)

// evidence is both sides of one account.
type evidence struct {
	Account
	lines  []bills.Line
	usage  []Usage
	doubts Doubts
}

// Compare explains how each of a month's bills differs from its estimate. It reads no store.
func Compare(in Input) Report {
	report := Report{Month: in.Month}
	for _, e := range in.byAccount() {
		if len(e.lines) > 0 {
			report.Providers = append(report.Providers, explain(e, in))
			continue
		}

		unbilled := Unbilled{Account: e.Account, Doubts: e.doubts}
		for _, u := range e.usage {
			unbilled.Estimated += u.Cost
		}
		// No bill will ever come from a provider that has no name.
		if e.Provider != runners.UnknownProvider && len(e.usage) > 0 && (unbilled.Estimated != 0 || e.doubts.Unpriced > 0) {
			report.Unbilled = append(report.Unbilled, unbilled)
		}
	}

	slices.SortFunc(report.Providers, func(a, b Comparison) int {
		return cmp.Or(cmp.Compare(b.Difference().Abs(), a.Difference().Abs()), a.compare(b.Account))
	})
	slices.SortFunc(report.Unbilled, func(a, b Unbilled) int {
		return cmp.Or(cmp.Compare(b.Estimated, a.Estimated), a.compare(b.Account))
	})
	return report
}

func (a Account) compare(other Account) int {
	return cmp.Or(strings.Compare(a.Provider, other.Provider), cmp.Compare(a.Product, other.Product))
}

func (in Input) byAccount() map[Account]*evidence {
	inferred := in.inferProducts()
	accounts := map[Account]*evidence{}
	of := func(account Account) *evidence {
		if product, found := inferred[account.Provider]; found {
			account.Product = product
		}
		if accounts[account] == nil {
			accounts[account] = &evidence{Account: account}
		}
		return accounts[account]
	}

	for _, line := range in.Lines {
		e := of(Account{Provider: line.Provider, Product: line.Product})
		e.lines = append(e.lines, line)
	}
	for _, usage := range in.Usage {
		e := of(usage.Account)
		e.usage = append(e.usage, usage)
	}
	for account, doubts := range in.Doubts {
		e := of(account)
		e.doubts = e.doubts.add(doubts)
	}
	return accounts
}

// inferProducts finds the product of each provider whose bill does not say. If both were used, the bill cannot be split,
// so it is compared with their sum.
func (in Input) inferProducts() map[string]spend.Product {
	used := map[string]map[spend.Product]bool{}
	for _, line := range in.Lines {
		if line.Product == "" {
			used[line.Provider] = map[spend.Product]bool{}
		}
	}
	note := func(provider string, product spend.Product) {
		if used[provider] != nil && product != "" {
			used[provider][product] = true
		}
	}
	for _, line := range in.Lines {
		note(line.Provider, line.Product)
	}
	for _, usage := range in.Usage {
		note(usage.Provider, usage.Product)
	}

	inferred := map[string]spend.Product{}
	for provider, products := range used {
		switch len(products) {
		case 0:
			inferred[provider] = listedProduct(in.Prices, provider)
		case 1:
			inferred[provider] = slices.Collect(maps.Keys(products))[0]
		default:
			inferred[provider] = spend.All
		}
	}
	return inferred
}
