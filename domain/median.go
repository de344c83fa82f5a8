package domain

import "slices"

// Median sorts values, which must not be empty, and returns the middle one or the mean of the middle two.
func Median(values []int64) float64 {
	slices.Sort(values)
	return float64(values[(len(values)-1)/2]+values[len(values)/2]) / 2
}
