package sandbox

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// Settings are an organization's choices about routing.
type Settings struct {
	Enabled         bool   `json:"enabled"`
	Policy          Policy `json:"policy"`
	OwnMeasurements bool   `json:"own_measurements"`
}

// DefaultSettings hold until an admin saves others.
var DefaultSettings = Settings{Policy: Cheapest}

// SettingsChange is the fields to change. A nil one stays as it is.
type SettingsChange struct {
	Enabled         *bool   `json:"enabled"`
	Policy          *string `json:"policy"`
	OwnMeasurements *bool   `json:"own_measurements"`
}

// Apply returns the settings after the change, or an error that names its bad fields.
func (c SettingsChange) Apply(settings Settings) (Settings, error) {
	var problems domain.FieldErrors
	if c.Enabled != nil {
		settings.Enabled = *c.Enabled
	}
	if c.Policy != nil {
		settings.Policy = domain.ParseEnum("policy", *c.Policy, Policies, &problems)
	}
	if c.OwnMeasurements != nil {
		settings.OwnMeasurements = *c.OwnMeasurements
	}
	return settings, problems.Err()
}

// Settings returns the organization's settings.
func (s *Service) Settings(ctx context.Context, caller account.Caller) (Settings, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Settings{}, err
	}
	return s.store.Settings(ctx, caller.Org.ID)
}

// ChangeSettings saves a change, and returns the settings after it.
func (s *Service) ChangeSettings(ctx context.Context, caller account.Caller, change SettingsChange) (after Settings, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return after, err
	}

	err = s.updateRouting(ctx, caller, func(tx Tx) error {
		before, err := tx.Settings(ctx)
		if err != nil {
			return err
		}
		if after, err = change.Apply(before); err != nil {
			return err
		}
		return s.saveSettings(ctx, tx, caller, before, after)
	})
	return after, err
}

func (s *Service) saveSettings(ctx context.Context, tx Tx, caller account.Caller, before, after Settings) error {
	if err := tx.SaveSettings(ctx, after); err != nil {
		return err
	}
	return s.audit(ctx, tx, caller, "Routing", before, after)
}

// updateRouting makes a change that routing depends on, so that this server's next answer follows it.
func (s *Service) updateRouting(ctx context.Context, caller account.Caller, change func(Tx) error) error {
	if err := s.store.Update(ctx, caller.Org.ID, change); err != nil {
		return err
	}
	s.routing.Reload(ctx, caller.Org.ID)
	return nil
}

func (s *Service) audit(ctx context.Context, tx AuditTx, caller account.Caller, subject string, before, after any) error {
	changes, err := audit.Edit{Caller: caller, Area: audit.Sandboxes, At: s.now(), Subject: subject}.Diff(before, after)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, changes)
}
