package runners

import (
	"slices"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// genericLabels are the labels that GitHub gives to every self-hosted runner of a kind.
var genericLabels = []string{"self-hosted", "linux", "macos", "windows", "x64", "arm", "arm64"}

// Identify returns the one of a job's labels that says the most about its machine.
func (c *Catalog) Identify(labels []string) string {
	selfHosted := slices.ContainsFunc(labels, func(label string) bool { return domain.Normalize(label) == "self-hosted" })
	best := ""
	bestRank := 0
	for _, label := range labels {
		r, known := c.Find(domain.Truncate(label, pricing.MaxLabelBytes))
		rank := 1
		switch {
		case selfHosted && r.Provider == GitHub:
			continue // a machine of the team's own that borrows one of GitHub's labels
		case r.Own:
			rank = 4
		case known:
			rank = 3
		case !slices.Contains(genericLabels, r.Label):
			rank = 2
		}
		// By convention, the last of several unknown labels is the most specific.
		if rank > bestRank || rank == bestRank && !known {
			best = domain.Normalize(r.Label)
			bestRank = rank
		}
	}
	return best
}
