package opportunities

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// ReportedUsage is what GitHub's usage report says that one workflow used of one SKU.
type ReportedUsage struct {
	// Level has no workflow path if the report has none.
	Level   settings.Level
	SKU     string
	Minutes float64
	// Gross is before discounts and included minutes, and Billed after them.
	Gross, Billed pricing.Money
}

// FirstEstimate is what routing might save, from GitHub's usage report alone. The report has neither runs nor jobs, so
// the routing jobs' cost and the effect of another provider's rounding are left out.
type FirstEstimate struct {
	// FirstDay and LastDay are in UTC. They are zero if there is no usage.
	FirstDay, LastDay time.Time
	// BilledUnknown means that some of the report has no amounts, so that Billed is only a ceiling.
	BilledUnknown         bool
	Gross, Billed, Saving pricing.Money
	Workflows             []WorkflowEstimate // the largest saving first
}

// WorkflowEstimate is one workflow's part of a FirstEstimate, or a repository's if the report names no workflow.
type WorkflowEstimate struct {
	Level                 settings.Level
	Gross, Billed, Saving pricing.Money
	SKUs                  []SKUEstimate // the most expensive first
}

// SKUEstimate is a workflow's use of one SKU, and the cheapest runner that fits it.
type SKUEstimate struct {
	ReportedUsage
	// To and Provider are empty if there is no saving.
	To, Provider string
	Saving       pricing.Money
}

// Estimate works out a FirstEstimate, but for its days and BilledUnknown, which only the report can tell.
func (s *Service) Estimate(ctx context.Context, caller account.Caller, usage []ReportedUsage) (FirstEstimate, error) {
	book := s.prices.Book(ctx)
	return storage.Read(ctx, s.store, caller, func(r Reader) (FirstEstimate, error) {
		choices, err := loadChoices(ctx, r, book, settings.Level{}, s.now())
		if err != nil {
			return FirstEstimate{}, err
		}

		byLevel := map[settings.Level][]SKUEstimate{}
		for _, used := range usage {
			menu, err := choices.menuFor(ctx, used.Level, false)
			if err != nil {
				return FirstEstimate{}, err
			}
			byLevel[used.Level] = append(byLevel[used.Level], menu.estimate(used))
		}
		return sumEstimates(byLevel), nil
	})
}

func (m *menu) estimate(used ReportedUsage) SKUEstimate {
	best := SKUEstimate{ReportedUsage: used}
	current, known := runnerOfSKU(m.Catalog, used.SKU)
	if !known || isManagedByGitHub(routing.Workflow{Path: used.Level.WorkflowPath}) {
		return best
	}
	costAt := func(usdPerMinute float64) pricing.Money {
		return pricing.USD(usdPerMinute).Times(used.Minutes)
	}

	// A price that GitHub has cut since the report is no saving of routing's.
	cost := used.Gross
	if isListed := current.Label != used.SKU; isListed {
		cost = min(cost, costAt(*current.USDPerMinute))
	}
	for _, r := range routing.Alternatives(m.Resolved, m.statuses, current) {
		if saving := cost - costAt(*r.USDPerMinute); saving > best.Saving && used.Billed > 0 {
			best.To, best.Provider, best.Saving = r.Label, r.Provider, saving
		}
	}
	// Minutes that were free or included are best left where they are, so only the billed share saves anything.
	if best.Saving > 0 && used.Billed < used.Gross {
		best.Saving = best.Saving.Share(int64(used.Billed), int64(used.Gross))
	}
	return best
}

func sumEstimates(byLevel map[settings.Level][]SKUEstimate) (all FirstEstimate) {
	for level, skus := range byLevel {
		slices.SortFunc(skus, func(a, b SKUEstimate) int {
			return cmp.Or(cmp.Compare(b.Gross, a.Gross), strings.Compare(a.SKU, b.SKU))
		})
		w := WorkflowEstimate{Level: level, SKUs: skus}
		for _, sku := range skus {
			w.Gross += sku.Gross
			w.Billed += sku.Billed
			w.Saving += sku.Saving
		}
		all.Gross += w.Gross
		all.Billed += w.Billed
		all.Saving += w.Saving
		all.Workflows = append(all.Workflows, w)
	}
	slices.SortFunc(all.Workflows, func(a, b WorkflowEstimate) int {
		return cmp.Or(cmp.Compare(b.Saving, a.Saving), cmp.Compare(b.Gross, a.Gross),
			strings.Compare(a.Level.Repository, b.Level.Repository), strings.Compare(a.Level.WorkflowPath, b.Level.WorkflowPath))
	})
	return all
}
