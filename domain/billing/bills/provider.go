package bills

import (
	"strings"
	"sync"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const maxProviderBytes = 64

var providersByDisplayName = sync.OnceValue(func() map[string]string {
	names := map[string]string{"github actions": "github"}
	for _, provider := range pricing.Embedded().SandboxProviders {
		names[domain.Normalize(provider.DisplayName)] = provider.Name
	}
	for _, provider := range pricing.Embedded().RunnerProviders {
		names[domain.Normalize(provider.DisplayName)] = provider.Name
	}
	return names
})

// ProviderName returns the name that events use for a provider, given that name or its display name in any case.
// It returns "" for text that cannot be a name.
func ProviderName(text string) string {
	if !domain.IsValidText(text) {
		return ""
	}
	name := domain.Normalize(strings.Join(strings.Fields(text), " "))
	if known, found := providersByDisplayName()[name]; found {
		return known
	}
	if !domain.IsName(name, maxProviderBytes) {
		return ""
	}
	return name
}
