package sandbox

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
)

// ReplaceAll makes these the organization's settings and all of its rates, by provider, and writes only what differs.
// They must have been parsed. Past runs keep their prices.
//
// store is part of a larger transaction. Its owner calls committed once that is on disk.
func (s *Service) ReplaceAll(
	ctx context.Context,
	store Store,
	caller account.Caller,
	settings Settings,
	rates map[string]Rate,
) (committed func(context.Context), err error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	prices := Prices{Book: s.prices.Book(ctx)}

	err = store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		before, err := tx.Settings(ctx)
		if err == nil && before != settings {
			err = s.saveSettings(ctx, tx, caller, before, settings)
		}
		if err != nil {
			return err
		}

		if prices.Rates, err = tx.Rates(ctx); err != nil {
			return err
		}
		for _, d := range domain.Differences(RatesByProvider(prices.Rates), rates) {
			if err := s.saveRate(ctx, tx, caller, prices, d.Key, d.After, repriceReach{}); err != nil {
				return err
			}
		}
		return nil
	})
	return func(ctx context.Context) { s.routing.Reload(ctx, caller.Org.ID) }, err
}

// RatesByProvider indexes rates.
func RatesByProvider(rates []Rate) map[string]Rate {
	return domain.IndexBy(rates, func(rate Rate) string { return rate.Provider })
}
