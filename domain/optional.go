package domain

// OrZero takes a value that was not given as its zero value.
func OrZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}
