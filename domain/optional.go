package domain

// OrZero returns *value, or the zero value if value is nil.
func OrZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}
