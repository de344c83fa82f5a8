package routing

// NewJobStats returns the stats of a key that stands for all of the jobs in histories.
func NewJobStats(histories []History) JobStats {
	return newJobStats(groupByJob(histories), nil)
}
