package citab

import (
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

// suggestedProviders keeps the order of the suggestions.
func suggestedProviders(all []settings.Suggestion) []string {
	var providers []string
	for _, s := range all {
		if !slices.Contains(providers, s.Provider) {
			providers = append(providers, s.Provider)
		}
	}
	return providers
}

func suggestionsOf(all []settings.Suggestion, provider string) []settings.Suggestion {
	return slices.DeleteFunc(slices.Clone(all), func(s settings.Suggestion) bool { return s.Provider != provider })
}

// SuggestionsVersion changes whenever someone suggests a provider, or rewrites their note. It is empty if nobody has.
func SuggestionsVersion(all []settings.Suggestion, provider string) string {
	var version string
	if suggestions := suggestionsOf(all, provider); len(suggestions) > 0 {
		version = domain.Version(suggestions)
	}
	return version
}
