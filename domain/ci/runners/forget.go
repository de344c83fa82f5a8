package runners

import (
	"context"
	"slices"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
)

// SettingsRemover removes the settings that name a label or a provider.
type SettingsRemover interface {
	// RemoveLabelSettings removes what allows or blocks a label, in any letter case and at every level.
	RemoveLabelSettings(ctx context.Context, label string) error
	// RemoveProviderSettings removes a provider's limits and switches.
	RemoveProviderSettings(ctx context.Context, provider string) error
	// RemoveAllowedProvider takes a provider out of every level's allowed_providers. A list that becomes empty stays, and
	// allows nothing.
	RemoveAllowedProvider(ctx context.Context, provider string) ([]ProviderListChange, error)
}

// ProviderListChange is a change to one level's allowed_providers.
type ProviderListChange struct {
	Level  string
	Before []string
	After  []string
}

// forgetLabel removes the settings of a label that only an own runner gives a meaning. Left in place they would be hidden,
// and would apply again to a later runner of the same name. A provider's own label keeps its settings.
func forgetLabel(ctx context.Context, tx SettingsRemover, listed *Catalog, label string) error {
	if _, known := listed.Find(label); known {
		return nil
	}
	return tx.RemoveLabelSettings(ctx, label)
}

// forgetProvider removes a provider from all settings, unless it is still in the catalog.
func (s *Service) forgetProvider(ctx context.Context, tx Tx, caller account.Caller, catalog *Catalog, provider string) error {
	if slices.Contains(catalog.ProviderNames(), provider) {
		return nil
	}
	if err := tx.RemoveProviderSettings(ctx, provider); err != nil {
		return err
	}
	changes, err := tx.RemoveAllowedProvider(ctx, provider)
	if err != nil {
		return err
	}

	for _, change := range changes {
		before := map[string][]string{"allowed_providers": change.Before}
		after := map[string][]string{"allowed_providers": change.After}
		if err := storage.Audit(ctx, tx, s.edit(caller, change.Level), before, after); err != nil {
			return err
		}
	}
	return nil
}

// forgetLeftovers removes the hidden settings that release 0.1 kept of a removed runner, before a new one takes its label
// or its provider's name.
func forgetLeftovers(ctx context.Context, tx SettingsRemover, listed *Catalog, others []OwnRunner, added OwnRunner) error {
	if err := forgetLabel(ctx, tx, listed, added.Label); err != nil {
		return err
	}

	hasProvider := func(other OwnRunner) bool { return other.Provider == added.Provider }
	if slices.Contains(listed.ProviderNames(), added.Provider) || slices.ContainsFunc(others, hasProvider) {
		return nil
	}
	return tx.RemoveProviderSettings(ctx, added.Provider)
}
