package pricing_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

func TestMoneyIsAnExactJSONNumber(t *testing.T) {
	for want, amount := range map[string]pricing.Money{
		"0":                    0,
		"0.000000001":          1,
		"-0.000000001":         -1,
		"0.999999999":          pricing.Dollar - 1,
		"1.000000001":          pricing.Dollar + 1,
		"10":                   10 * pricing.Dollar,
		"-10.5":                -10_500_000_000,
		"9223372036.854775807": math.MaxInt64,
	} {
		text, err := json.Marshal(amount)
		require.NoError(t, err)
		assert.Equal(t, want, string(text))
	}
}

func TestMoneyIsReadToTheNearestNanoDollar(t *testing.T) {
	for text, want := range map[string]pricing.Money{
		"0":                 0,
		"4e-10":             0,
		"6e-10":             1,
		"-6e-10":            -1,
		"0.29":              290_000_000,
		"0.9999999996":      pricing.Dollar,
		"1000000.000000001": 1_000_000*pricing.Dollar + 1,
	} {
		var got pricing.Money
		require.NoError(t, json.Unmarshal([]byte(text), &got))
		assert.Equal(t, want, got, text)
	}
	assert.Error(t, json.Unmarshal([]byte(`"1.50"`), new(pricing.Money)))
}
