package billingtab

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/billing/statements"
	"autopilot/views/ui"
)

// MarkupsForm returns the form that holds some markups.
func MarkupsForm(m statements.Markups) ui.Form {
	var lines []string
	for _, value := range slices.Sorted(maps.Keys(m.ByValue)) {
		lines = append(lines, groupName(statements.Group{Value: value, Tagged: true})+" = "+m.ByValue[value].String())
	}
	return ui.NewForm("markup_percent", m.Default.String(), "markups", strings.Join(lines, "\n"))
}

// ReadMarkups fills in an input from that form, and notes on the form what it cannot read.
func ReadMarkups(form *ui.Form, in statements.Input) statements.Input {
	in.MarkupPercent = domain.OrZero(form.Number("markup_percent"))
	in.Markups = map[string]float64{}
	for i, line := range strings.Split(form.Get("markups"), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}

		// A tab is what two columns that are copied from a spreadsheet have between them.
		at := strings.LastIndexAny(line, "=:\t")
		value := strings.TrimSpace(line[:max(at, 0)])
		if len(value) >= 2 && strings.HasPrefix(value, `"`) && strings.HasSuffix(value, `"`) {
			value = value[1 : len(value)-1]
		}
		typed := ui.Form{Values: url.Values{"own_percent": {line[at+1:]}}}
		percent := typed.Number("own_percent")
		earlier, isRepeated := in.Markups[value]
		switch {
		case at <= 0 || percent == nil:
			form.Problems.Add("markups", "line %d must be a value and its percent, such as acme = 12.5", i+1)
			return in
		case isRepeated && earlier != *percent:
			form.Problems.Add("markups", "line %d gives %q a second markup", i+1, value)
			return in
		}
		in.Markups[value] = *percent
	}
	return in
}
