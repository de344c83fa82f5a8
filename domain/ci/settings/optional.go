package settings

import "encoding/json"

// Optional is an input that tells a field which was left out from one which is null. The zero value was left out.
type Optional[T any] struct {
	Given bool
	Value *T // nil to inherit
}

// Set returns an input that gives a value.
func Set[T any](value T) Optional[T] {
	return Optional[T]{Given: true, Value: &value}
}

// UnmarshalJSON implements json.Unmarshaler, which is called for null too.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Given = true
	return json.Unmarshal(data, &o.Value)
}

func (o Optional[T]) or(current *T) *T {
	if o.Given {
		return o.Value
	}
	return current
}
