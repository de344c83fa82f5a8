package settings

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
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
		var before map[string]string
		if i := slices.IndexFunc(open, func(o Suggestion) bool { return o.Provider == suggestion.Provider && o.By == suggestion.By }); i >= 0 {
			before = open[i].auditView()
		} else if len(open) >= maxSuggestions {
			return domain.Invalid("provider", "%d suggestions are waiting; ask an admin to go through them first", maxSuggestions)
		}
		if err := tx.SaveSuggestion(ctx, suggestion); err != nil {
			return err
		}
		return storage.Audit(ctx, tx, s.suggestionEdit(caller, suggestion.Provider), before, suggestion.auditView())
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
	provider = runners.ProviderKey(provider)
	if provider == "" {
		return domain.Invalid("provider", "is needed")
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		open, err := tx.Suggestions(ctx)
		if err != nil {
			return err
		}
		for _, suggestion := range slices.DeleteFunc(open, func(o Suggestion) bool { return o.Provider != provider }) {
			if err := storage.Audit(ctx, tx, s.suggestionEdit(caller, provider), suggestion.auditView(), nil); err != nil {
				return err
			}
		}
		return tx.RemoveSuggestion(ctx, provider)
	})
}

func (s *Service) suggestionEdit(caller account.Caller, provider string) audit.Edit {
	return audit.Edit{Caller: caller, Area: audit.Suggestions, At: s.now(), Subject: "Suggestion of " + provider}
}

func (s Suggestion) auditView() map[string]string {
	return map[string]string{"suggested_by": s.By, "note": s.Note}
}
