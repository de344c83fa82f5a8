package domain

// OrZero returns *value, or the zero value if value is nil.
func OrZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// OrNil returns nil for the zero value, which makes it null in JSON.
func OrNil[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
