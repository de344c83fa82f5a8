package settings

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/runners"
)

const (
	maxSuggestions     = 100
	maxSuggestionBytes = 1000
	maxProviderBytes   = 64
)

// Suggestion is a member's request for a provider.
type Suggestion struct {
	Provider string    `json:"provider"`
	Note     string    `json:"note"`
	By       string    `json:"suggested_by"`
	At       time.Time `json:"suggested_at"`
}

// Suggest asks the admins for a provider. Any signed-in member can.
func (s *Service) Suggest(ctx context.Context, caller account.Caller, provider, note string) error {
	if err := caller.RequireMember(); err != nil {
		return err
	}
	suggestion := Suggestion{Provider: runners.ProviderKey(provider), Note: strings.TrimSpace(note), By: caller.Name(), At: s.now()}
	var problems domain.FieldErrors
	if !domain.IsName(suggestion.Provider, maxProviderBytes) {
		problems.Add("provider", "must be a name of 1 to %d bytes", maxProviderBytes)
	}
	if len(suggestion.Note) > maxSuggestionBytes || !domain.IsValidText(note) {
		problems.Add("note", "must be text of at most %d bytes", maxSuggestionBytes)
	}
	if err := problems.Err(); err != nil {
		return err
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		open, err := tx.Suggestions(ctx)
		if err != nil {
			return err
		}
		replaces := slices.ContainsFunc(open, func(o Suggestion) bool { return o.Provider == suggestion.Provider && o.By == suggestion.By })
		if len(open) >= maxSuggestions && !replaces {
			return domain.Invalid("provider", "%d suggestions are waiting; ask an admin to go through them first", maxSuggestions)
		}
		return tx.SaveSuggestion(ctx, suggestion)
	})
}

// Suggestions returns those that no admin has yet added or dismissed, newest first.
func (s *Service) Suggestions(ctx context.Context, caller account.Caller) ([]Suggestion, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) ([]Suggestion, error) { return r.Suggestions(ctx) })
}

// DismissSuggestion removes every suggestion of a provider.
func (s *Service) DismissSuggestion(ctx context.Context, caller account.Caller, provider string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	if runners.ProviderKey(provider) == "" {
		return domain.Invalid("provider", "is needed")
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error { return tx.RemoveSuggestion(ctx, runners.ProviderKey(provider)) })
}
