package billingtab

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/billing/statements"
	"autopilot/views/ui"
)

// MarkupsForm returns the form that holds some markups.
func MarkupsForm(m statements.Markups) ui.Form {
	var lines []string
	for _, value := range slices.Sorted(maps.Keys(m.ByValue)) {
		lines = append(lines, quotedIfOdd(value)+" = "+m.ByValue[value].String())
	}
	return ui.NewForm("markup_percent", m.Default.String(), "markups", strings.Join(lines, "\n"))
}

// ReadMarkups fills in an input from that form, and notes on the form what it cannot read.
func ReadMarkups(form *ui.Form, in statements.Input) statements.Input {
	in.MarkupPercent = domain.OrZero(form.Number("markup_percent"))
	in.Markups = map[string]*float64{}
	for i, line := range strings.Split(form.Get("markups"), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}

		value, number := cutMarkup(line)
		typed := ui.Form{Values: url.Values{"own_percent": {number}}}
		percent := typed.Number("own_percent")
		earlier, isRepeated := in.Markups[value]
		switch {
		case percent == nil:
			form.Problems.Add("markups", "line %d must be a value and its percent, such as acme = 12.5", i+1)
			return in
		case isRepeated && *earlier != *percent:
			form.Problems.Add("markups", "line %d gives %q a second markup", i+1, value)
			return in
		}
		in.Markups[value] = percent
	}
	return in
}

// markupLine has an equals sign, or the tab that two columns have between them when they are copied from a spreadsheet.
var markupLine = regexp.MustCompile(`^(.*[^=\s])\s*[=\t]\s*([^=\t]*)$`)

func cutMarkup(line string) (value, number string) {
	match := markupLine.FindStringSubmatch(line)
	if match == nil {
		return "", ""
	}
	if unquoted, err := strconv.Unquote(match[1]); err == nil && match[1][0] == '"' {
		return unquoted, match[2]
	}
	return match[1], match[2]
}

// quotedIfOdd returns a value such that cutMarkup reads it back.
func quotedIfOdd(value string) string {
	if read, _ := cutMarkup(value + " = 0"); read == value && value == strings.TrimSpace(value) && domain.IsName(value, len(value)) {
		return value
	}
	return strconv.Quote(value)
}
