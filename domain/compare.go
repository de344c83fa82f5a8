package domain

// TrueFirst compares booleans for a sort, which cmp.Compare cannot.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
