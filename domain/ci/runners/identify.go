package runners

import (
	"cmp"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	selfHosted  = "self-hosted"
	hostedGroup = "github actions" // the runner group of GitHub's standard runners

	// A job that is known by its runner group is stored as "group: heavy", or, if it asked for one of GitHub's labels, as
	// "ubuntu-latest in group: heavy". The marker keeps a group apart from a label, since runs-on cannot name one as the other.
	groupMarker    = "group: "
	borrowedMarker = " in "
)

// genericLabels are the labels that GitHub gives to every self-hosted runner of a kind.
var genericLabels = []string{selfHosted, "linux", "macos", "windows", "x64", "arm", "arm64"}

// Reported is what GitHub says of the runner of a job.
type Reported struct {
	Labels           []string
	Group            string // empty until the job has a runner
	EnterpriseServer bool
}

// How much a label says about its machine, from the least to the most.
const (
	rankBorrowed = iota + 1
	rankGeneric
	rankSelfHosted
	rankUnknown
	rankGenericPattern
	rankPattern
	rankKnown
	rankOwn
)

// Identify returns the label to store with a job: the one that says the most about its machine. Find gives its runner,
// even one that is defined later.
func (c *Catalog) Identify(job Reported) string {
	job.Labels = domain.Map(job.Labels, storedLabel)
	job.Group = storedLabel(singleSpaced(job.Group))
	if job.Group == hostedGroup {
		job.Group = ""
	}

	best := ""
	bestRank := 0
	for _, label := range job.Labels {
		if label == "" {
			continue
		}
		if c.isBorrowed(label, job) {
			label = storedLabel(label + borrowedMarker + groupMarker + cmp.Or(job.Group, selfHosted))
		}

		// By convention, the last of several unknown labels is the most specific.
		rank := c.rank(label)
		if rank > bestRank || rank == bestRank && rank < rankKnown {
			best = label
			bestRank = rank
		}
	}

	if best == "" && job.Group != "" {
		return storedLabel(groupMarker + job.Group)
	}
	return best
}

func storedLabel(text string) string {
	return domain.Normalize(domain.Truncate(domain.Normalize(text), pricing.MaxLabelBytes))
}

func singleSpaced(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

// isBorrowed reports whether a label is one of GitHub's, on a machine that is not.
func (c *Catalog) isBorrowed(label string, job Reported) bool {
	g, _ := matchGrammar(label)
	r, _ := c.entry(label)
	if g.provider != GitHub && r.Provider != GitHub {
		return false
	}
	if job.EnterpriseServer || slices.Contains(job.Labels, selfHosted) {
		return true
	}

	// GitHub's larger runners are in groups that their owners name, so a group tells only against a standard label.
	isStandard := r.FreeOnPublic || g.provider == GitHub && !g.larger
	return isStandard && job.Group != ""
}

func (c *Catalog) rank(label string) int {
	r, known := c.Find(label)
	_, _, namesGroup := cutGroup(label)
	isGeneric := slices.Contains(genericLabels, label)
	switch {
	case namesGroup && r.Group:
		return rankBorrowed
	case r.Pattern && isGeneric:
		return rankGenericPattern
	case r.Pattern:
		return rankPattern
	case r.Own:
		return rankOwn
	case known:
		return rankKnown
	case label == selfHosted:
		return rankSelfHosted
	case isGeneric:
		return rankGeneric
	default:
		return rankUnknown
	}
}

// cutGroup splits a stored label that names a runner group. borrowed is empty for a job that had no labels.
func cutGroup(label string) (borrowed, group string, found bool) {
	if group, found = strings.CutPrefix(label, groupMarker); found {
		return "", group, true
	}
	return strings.Cut(label, borrowedMarker+groupMarker)
}

// findInGroup returns the runner of a job that is known by its group. Only an own runner can say what that is: one that takes
// over the borrowed label, or else one with the group's name.
func (c *Catalog) findInGroup(borrowed, group string) (Runner, bool) {
	if r, _ := c.entry(borrowed); r.Own && r.Provider != GitHub {
		return r, true
	}

	r, known := c.findLabel(group)
	if known && !r.Own {
		// The group only shares its name with a provider's label, and must not share that runner's key.
		r = unknownRunner(groupMarker + group)
	}
	r.Group = true
	return r, r.Own
}
