package settings_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

func TestCombinedValuesKeepTheLimitsOfBoth(t *testing.T) {
	noon := time.Date(2026, time.November, 2, 12, 0, 0, 0, time.UTC)
	strict := settings.Values{
		Policy:           new(settings.Balanced),
		AllowedProviders: []string{"github"},
		Enabled:          new(false),
		PausedUntil:      new(noon.Add(time.Hour)),
		Release:          new(true),
		MaxCores:         new(2),
		AllowedOS:        []pricing.OS{},
		AllowedArch:      []pricing.Arch{"arm64"},
		AllowGPU:         new(false),
		RolloutPercent:   new(0),
		Rescue:           new(false),
	}
	lax := settings.Values{
		AllowedProviders: []string{"ubicloud", "github"},
		Enabled:          new(true),
		PausedUntil:      new(noon),
		Release:          new(false),
		MaxCores:         new(16),
		AllowedOS:        []pricing.OS{"linux"},
		AllowGPU:         new(true),
		RolloutPercent:   new(50),
		Rescue:           new(true),
	}
	for field, value := range reflect.ValueOf(strict).Fields() {
		assert.False(t, value.IsZero(), "%s must be set here, so that Combine cannot forget it", field.Name)
	}

	for _, other := range []settings.Values{lax, strict, {}} {
		assert.Equal(t, strict, strict.Combine(other))
		assert.Equal(t, strict, other.Combine(strict))
	}
}
