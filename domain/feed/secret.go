package feed

import (
	"context"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

const maxSecretBytes = 256

// SetSecret sets up a provider's feed, or replaces its secret.
func (s *Service) SetSecret(ctx context.Context, caller account.Caller, provider, secret string) (Provider, error) {
	if err := caller.RequireAdmin(); err != nil {
		return "", err
	}

	var problems domain.FieldErrors
	key := Key{OrgID: caller.Org.ID, Provider: domain.ParseEnum("provider", provider, Providers, &problems)}
	secret = strings.TrimSpace(secret)
	if !domain.IsName(secret, maxSecretBytes) {
		problems.Add("secret", "must be one line of 1 to %d bytes", maxSecretBytes)
	}
	if err := problems.Err(); err != nil {
		return "", err
	}
	if err := s.checkSecret(key.Provider, secret); err != nil {
		return "", err
	}

	return key.Provider, s.store.Update(ctx, key, func(tx Tx) error {
		old, err := tx.Secret(ctx)
		if err != nil || old == secret {
			return err
		}
		if err := tx.SaveSecret(ctx, secret); err != nil {
			return err
		}
		if old == "" {
			return s.audit(ctx, tx, caller, key.Provider, nil, secretState("set"))
		}
		return s.audit(ctx, tx, caller, key.Provider, secretState("set"), secretState("replaced"))
	})
}

// Remove turns a provider's feed off, if it is on. The sandboxes that it reported stay.
func (s *Service) Remove(ctx context.Context, caller account.Caller, provider string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}

	var problems domain.FieldErrors
	key := Key{OrgID: caller.Org.ID, Provider: domain.ParseEnum("provider", provider, Providers, &problems)}
	if err := problems.Err(); err != nil {
		return err
	}

	return s.store.Update(ctx, key, func(tx Tx) error {
		old, err := tx.Secret(ctx)
		if err != nil || old == "" {
			return err
		}
		if err := tx.Delete(ctx); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, key.Provider, secretState("set"), nil)
	})
}

// secretState is what the audit log shows in place of a secret.
func secretState(state string) map[string]string {
	return map[string]string{"secret": state}
}

func (s *Service) audit(ctx context.Context, tx Tx, caller account.Caller, provider Provider, before, after map[string]string) error {
	edit := audit.Edit{Caller: caller, Area: audit.Sandboxes, At: s.now(), Subject: "Feed from " + string(provider)}
	changes, err := edit.Diff(before, after)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, changes)
}
