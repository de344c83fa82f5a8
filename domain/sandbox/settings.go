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
	var problems domain.FieldErrors
	var policy Policy
	if change.Policy != nil {
		policy = domain.ParseEnum("policy", *change.Policy, Policies, &problems)
	}
	if err := problems.Err(); err != nil {
		return after, err
	}

	err = s.updateRouting(ctx, caller, func(tx Tx) error {
		before, err := tx.Settings(ctx)
		if err != nil {
			return err
		}
		after = before
		if change.Enabled != nil {
			after.Enabled = *change.Enabled
		}
		if change.Policy != nil {
			after.Policy = policy
		}
		if change.OwnMeasurements != nil {
			after.OwnMeasurements = *change.OwnMeasurements
		}
		if err := tx.SaveSettings(ctx, after); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, "Routing", before, after)
	})
	return after, err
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
