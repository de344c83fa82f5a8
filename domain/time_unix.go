package domain

import (
	"errors"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// unixSecondsDigits is the length of a Unix time in seconds from 2001 to 2286. Each smaller unit adds three digits.
// No other length is read, so a duration such as 300 or a date such as 20261120 cannot pass for a time.
const unixSecondsDigits = 10

var (
	// The bounds on length keep the arithmetic small.
	decimalNumber = regexp.MustCompile(`^-?\d{1,30}(?:[.,]\d{1,30})?(?:E[+-]?\d{1,3})?$`)

	unixUnitByDigits = map[int]time.Duration{
		unixSecondsDigits:     time.Second,
		unixSecondsDigits + 3: time.Millisecond,
		unixSecondsDigits + 6: time.Microsecond,
		unixSecondsDigits + 9: time.Nanosecond,
	}

	errNotAUnixTime = errors.New("is a number, but not a Unix time: " +
		"that has 10 digits in seconds, 13 in milliseconds, 16 in microseconds or 19 in nanoseconds")
)

// parseUnixTime reads a decimalNumber exactly, which a float64 could not.
func parseUnixTime(text string) (time.Time, error) {
	number, ok := new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	if !ok || number.Sign() <= 0 {
		return time.Time{}, errNotAUnixTime
	}
	unit, ok := unixUnitByDigits[len(floor(number).String())]
	if !ok {
		return time.Time{}, errNotAUnixTime
	}

	nanos := floor(new(big.Rat).Mul(number, big.NewRat(int64(unit), 1)))
	seconds, rest := new(big.Int).QuoRem(nanos, big.NewInt(int64(time.Second)), new(big.Int))
	t := time.Unix(seconds.Int64(), rest.Int64()).UTC()
	if strings.ContainsAny(text, ".,") {
		// The sender's float is only this precise, and may have printed .123 as .1229999.
		t = t.Round(time.Microsecond)
	}
	return t, nil
}

func floor(positive *big.Rat) *big.Int {
	return new(big.Int).Quo(positive.Num(), positive.Denom())
}
