package billfile

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
)

const nanoDigits = 9

var (
	errNoNumber        = errors.New("is empty; write 0 if nothing was charged")
	errNotANumber      = errors.New("is not a number of US dollars or minutes, such as 1250.50")
	errAmbiguousNumber = errors.New("could have decimals or thousands; write it like 1250 or 1.2500")
	errMixedMarks      = errors.New("has a different decimal mark from the numbers above it")
	errHugeNumber      = errors.New("is over 1,000,000,000, which is more than can be kept exactly")

	plainPunctuation = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2019", "'")
	// groupedDigits has thousands in threes, or India's lakhs and crores in twos.
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+|(?:'\d{3})+|(?:,\d\d)+,\d{3})$`)
)

// ParseAmount reads an amount that stands alone, such as one typed into a form. Its error reads well after a field's name.
func ParseAmount(text string) (pricing.Money, error) {
	alone := notation{prefersPoint: true, isFinal: true}
	return alone.parseNumber(text)
}

// parseNumber reads decimal text as billionths, with no floating point on the way.
func (n *notation) parseNumber(text string) (pricing.Money, error) {
	if strings.TrimSpace(text) == "" {
		return 0, errNoNumber
	}
	text, sign := cutSign(trimUnit(plainPunctuation.Replace(text)))
	text = trimUnit(text) // It may be inside the sign, as in -$3.

	exponent := 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		parsed, err := strconv.ParseInt(text[i+1:], 10, 16)
		if err != nil {
			return 0, errNotANumber
		}
		text, exponent = text[:i], int(parsed)
	}

	whole, fraction, err := n.splitDecimals(text, exponent != 0)
	if err != nil {
		return 0, err
	}
	amount, err := scale(whole+fraction, exponent+nanoDigits-len(fraction))
	return sign * amount, err
}

func trimUnit(text string) string {
	for _, unit := range []string{"USD", "usd", "US$", "$"} {
		text = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), unit), unit)
	}
	return strings.TrimSpace(text)
}

// cutSign knows the ways in which accountants write a credit: -12, 12- and (12).
func cutSign(text string) (string, pricing.Money) {
	switch {
	case strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")"):
		return strings.TrimSpace(text[1 : len(text)-1]), -1
	case strings.HasPrefix(text, "-"):
		return strings.TrimSpace(text[1:]), -1
	case strings.HasSuffix(text, "-"):
		return strings.TrimSpace(text[:len(text)-1]), -1
	default:
		return strings.TrimPrefix(text, "+"), 1
	}
}

// splitDecimals returns the digits on each side of the decimal mark, and learns that mark if the text shows which it is.
func (n *notation) splitDecimals(text string, hasExponent bool) (whole, fraction string, err error) {
	whole = text
	if i := strings.LastIndexAny(text, ".,"); i >= 0 {
		last := text[i]
		mark := last
		if !hasExponent && groupedDigits.MatchString(text) {
			if mark, err = n.markOfGrouped(text, last); err != nil {
				return "", "", err
			}
		}
		if mark == last {
			whole, fraction = text[:i], text[i+1:]
			if !isDigits(fraction) || strings.IndexByte(whole, mark) >= 0 {
				return "", "", errNotANumber
			}
		}
		if n.decimalMark != 0 && n.decimalMark != mark {
			return "", "", errMixedMarks
		}
		n.decimalMark = mark
	}

	switch {
	case isDigits(whole), whole == "" && fraction != "":
		return whole, fraction, nil
	case groupedDigits.MatchString(whole):
		return strings.Map(keepDigit, whole), fraction, nil
	default:
		return "", "", errNotANumber
	}
}

// markOfGrouped returns the decimal mark for text such as 1,234,567, which shows it, or 1,234, which does not.
func (n *notation) markOfGrouped(text string, separator byte) (byte, error) {
	isRepeated := strings.Count(text, string(separator)) > 1
	switch {
	case isRepeated && separator == ',':
		return '.', nil
	case isRepeated:
		return ',', nil
	case n.decimalMark != 0:
		return n.decimalMark, nil
	case n.isFinal && n.prefersPoint && separator == '.':
		return '.', nil
	default:
		return 0, errAmbiguousNumber
	}
}

// scale returns digits × 10^shift. A half rounds up.
func scale(digits string, shift int) (pricing.Money, error) {
	const maxDigits = 19
	digits = strings.TrimLeft(digits, "0")
	kept := len(digits) + shift
	switch {
	case digits == "", kept < 0:
		return 0, nil
	case kept > maxDigits:
		return 0, errHugeNumber
	}

	digits += strings.Repeat("0", max(shift, 0)+1)
	value, err := strconv.ParseUint("0"+digits[:kept], 10, 64)
	if digits[kept] >= '5' {
		value++ // Nineteen digits leave room for this.
	}
	if err != nil || value > uint64(bills.MaxAmount) {
		return 0, errHugeNumber
	}
	return pricing.Money(value), nil
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return keepDigit(r) < 0 })
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}
