package sandbox

// LineKey is what the runs of one line of a bill have in common.
type LineKey struct {
	// Value is that of the tag key which the lines are split by, if Tagged.
	Value    string
	Tagged   bool
	Provider string
	Machine  Machine
	// OwnRate means that the organization's own rate priced the runs, and not the list.
	OwnRate bool
}

// Line is a period's runs that have one LineKey.
type Line struct {
	LineKey
	Usage
}
