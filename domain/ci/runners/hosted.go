package runners

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/pricing"
)

// HostedRunner is one of an organization's larger runners, as GitHub describes it. GitHub gives no price.
type HostedRunner struct {
	Label     string
	Machine   Machine
	MemoryGiB float64
	// ImageNames are what GitHub calls its image. The first that the price book knows is taken.
	ImageNames []string
}

// SaveHostedRunners makes an own runner of each larger runner whose machine the price book has, and prices its unpriced jobs.
// It never replaces an admin's definition. It checks no caller, because it serves background work.
func (s *Service) SaveHostedRunners(ctx context.Context, orgID string, hosted []HostedRunner) error {
	if len(hosted) == 0 {
		return nil
	}
	book := s.prices.Book(ctx)
	listed := NewCatalog(book, Overrides{})
	system := account.Caller{Org: account.Organization{ID: orgID}, User: account.User{Email: audit.System}}

	return s.store.Update(ctx, orgID, func(tx Tx) error {
		own, err := tx.OwnRunners(ctx)
		if err != nil {
			return err
		}
		byAdmins := NewCatalog(book, Overrides{OwnRunners: slices.DeleteFunc(slices.Clone(own), func(r OwnRunner) bool { return r.FromGitHub })})

		for _, h := range hosted {
			runner, priced := h.asOwnRunner(listed)
			if !priced || !h.mayDefine(byAdmins) {
				continue
			}
			if err := s.saveHostedRunner(ctx, tx, system, listed, runner); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) saveHostedRunner(ctx context.Context, tx Tx, system account.Caller, listed *Catalog, runner OwnRunner) error {
	before, others, err := findOwnRunner(ctx, tx, listed, runner.Label)
	if err != nil || len(others) >= MaxOwnRunners || before != nil && (*before == runner || !before.FromGitHub) {
		return err
	}

	if err := tx.SaveOwnRunners(ctx, append(others, runner)); err != nil {
		return err
	}
	if err := tx.PlanRepricing(ctx, runner.Label, time.Time{}); err != nil {
		return err
	}
	return storage.Audit(ctx, tx, s.edit(system, "Runner "+runner.Label), before, runner)
}

// mayDefine reports whether the runner's label is free to be defined: it is not an admin's, another provider's or a standard
// runner's, and the price book does not already have it right.
func (h HostedRunner) mayDefine(catalog *Catalog) bool {
	r, known := catalog.Find(h.Label)
	isRight := r.Priced() && r.Machine == h.Machine
	return !known || !r.Own && r.Provider == GitHub && !r.FreeOnPublic && !isRight
}

// asOwnRunner reports false unless the price book has one price for a larger runner of the same platform and size.
func (h HostedRunner) asOwnRunner(listed *Catalog) (runner OwnRunner, priced bool) {
	if !domain.IsName(h.Label, pricing.MaxLabelBytes) || !sendableLabel.MatchString(h.Label) {
		return runner, false
	}

	var prices []float64
	for _, r := range listed.Runners {
		r = listed.Target(r)
		if r.Machine == h.Machine && r.MemoryGiB == h.MemoryGiB && r.Priced() && !r.FreeOnPublic && !r.Retired {
			prices = append(prices, *r.USDPerMinute)
		}
	}
	if prices = slices.Compact(prices); len(prices) != 1 {
		return runner, false
	}
	runner = OwnRunner{Label: h.Label, Machine: h.Machine, MemoryGiB: h.MemoryGiB, USDPerMinute: prices[0], FromGitHub: true}
	for _, name := range h.ImageNames {
		if image := listed.imageName(name); runner.Image == "" && listed.listedImages[image] == h.Machine.OS {
			runner.Image = image
		}
	}
	return runner, true
}
