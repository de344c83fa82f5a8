package sandbox

// CoversAllTime reports whether the repricing reaches back to the first run. Its Progress then says little,
// since most of its period lies before any run.
func (r Repricing) CoversAllTime() bool {
	return !r.Since.After(earliestEvent)
}
