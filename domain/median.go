package domain

import (
	"slices"
	"time"
)

// Median sorts values, which must not be empty, and returns the middle one or the mean of the middle two.
func Median(values []int64) float64 {
	slices.Sort(values)
	return float64(values[(len(values)-1)/2]+values[len(values)/2]) / 2
}

// MedianDuration is Median for lengths of time in milliseconds.
func MedianDuration(millis []int64) time.Duration {
	return time.Duration(Median(millis) * float64(time.Millisecond))
}
