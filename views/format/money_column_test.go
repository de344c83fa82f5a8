package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/views/format"
)

func TestMoneyColumnHasOnePrecision(t *testing.T) {
	for name, test := range map[string]struct {
		dollars []float64
		want    []string
	}{
		"dollars":              {[]float64{0.942, 0.9941, 1031.57}, []string{"$0.94", "$0.99", "$1,031.57"}},
		"cents":                {[]float64{0.0276, 0.01206, 5}, []string{"$0.0276", "$0.0121", "$5.0000"}},
		"fractions of a cent":  {[]float64{0.000046, 0.0002}, []string{"$0.000046", "$0.000200"}},
		"one tiny cost":        {[]float64{12, 3, 0.001, 0}, []string{"$12.00", "$3.00", "<$0.01", "$0.00"}},
		"losses":               {[]float64{-2.005, 1, -0.001}, []string{"−$2.01", "$1.00", ">−$0.01"}},
		"nothing but zeros":    {[]float64{0, 0}, []string{"$0.00", "$0.00"}},
		"below the last digit": {[]float64{0.00000001}, []string{"<$0.000001"}},
	} {
		t.Run(name, func(t *testing.T) {
			column := format.NewMoneyColumn(test.dollars, pricing.USD)
			assert.Equal(t, test.want, domain.Map(domain.Map(test.dollars, pricing.USD), column.Format))
		})
	}
}

func TestPricesAndAxesHaveOnePrecision(t *testing.T) {
	const cent = pricing.Dollar / 100
	assert.Equal(t, "$1.5000", format.NewHourlyColumn([]pricing.Money{0, 150 * cent}).Format(150*cent))
	assert.Equal(t, "$1.500000", format.NewHourlyColumn([]pricing.Money{cent / 2, 150 * cent}).Format(150*cent))
	assert.Equal(t, "$1.00", format.NewAxis(25*cent).Format(pricing.Dollar))
	assert.Equal(t, "$0.030", format.NewAxis(3*cent/2).Format(3*cent))
	assert.Equal(t, "$1,200", format.NewAxis(400*pricing.Dollar).Format(1200*pricing.Dollar))
}
