package domain

// Map converts each item. The result is never nil, so that an empty list is [] in JSON and not null.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
