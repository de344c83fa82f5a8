package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/pricing"
	"autopilot/views/format"
)

func TestMoney(t *testing.T) {
	for _, c := range []struct {
		name   string
		amount pricing.Money
		want   string
	}{
		{name: "zero", amount: 0, want: "$0.00"},
		{name: "the smallest cost is not zero", amount: 1, want: "$0.000000001"},
		{name: "four digits are exact", amount: 9_999, want: "$0.000009999"},
		{name: "a fifth digit rounds down", amount: 12_344, want: "$0.00001234"},
		{name: "a fifth digit rounds half up", amount: 12_345, want: "$0.00001235"},
		{name: "rounding carries", amount: 9_999_500, want: "$0.01"},
		{name: "cents keep two decimals", amount: 500_000_000, want: "$0.50"},
		{name: "just under a dollar", amount: 999_949_999, want: "$0.9999"},
		{name: "rounds up to a dollar", amount: 999_950_000, want: "$1.00"},
		{name: "just under half a cent", amount: 1_004_999_999, want: "$1.00"},
		{name: "half a cent", amount: 1_005_000_000, want: "$1.01"},
		{name: "rounds up to a thousand", amount: 999_995_000_000, want: "$1,000.00"},
		{name: "billions", amount: 9_000_000_000*pricing.Dollar + 10_000_000, want: "$9,000,000,000.01"},
		{name: "negative rounds away from zero", amount: -1_005_000_000, want: "−$1.01"},
		{name: "tiny and negative", amount: -1, want: "−$0.000000001"},
	} {
		assert.Equal(t, c.want, format.Money(c.amount), c.name)
	}
}
