package billingtab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/billing/statements"
	"autopilot/views/billingtab"
	"autopilot/views/ui"
)

func TestAnyValueComesBackFromTheForm(t *testing.T) {
	for _, value := range []string{"acme", "", " acme", `"acme"`, `"acme`, "`a`", "a = 5\nb", "a=", "org:123", "a\tb", `c:\new`, "é 🧾"} {
		form := billingtab.MarkupsForm(statements.Markups{ByValue: map[string]statements.Percent{value: 125_000}})
		assert.Equal(t, map[string]*float64{value: new(12.5)}, billingtab.ReadMarkups(&form, statements.Input{}).Markups, "%q", value)
		assert.Empty(t, form.Problems)
	}
}

func TestReadsMarkupsAsTheyAreTyped(t *testing.T) {
	for _, typed := range []string{"acme=10", " acme =\t10 %\r\n\r\n", "acme\t10", `"acme" = 10.0`} {
		form := ui.NewForm("markups", typed)
		assert.Equal(t, map[string]*float64{"acme": new(10.0)}, billingtab.ReadMarkups(&form, statements.Input{}).Markups, "%q", typed)
	}
	for _, typed := range []string{"acme", "org:123", "acme =", "= 10", "acme = 1,5", "acme = 1\nacme = 2"} {
		form := ui.NewForm("markups", typed)
		billingtab.ReadMarkups(&form, statements.Input{})
		assert.Contains(t, form.Problems.For("markups"), "line ", "%q", typed)
	}
}
