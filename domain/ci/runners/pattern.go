package runners

import (
	"cmp"
	"strings"

	"autopilot/domain"
)

const wildcard = "*"

// bySpecificity orders patterns from the most specific, which is the one with the most literal characters.
func bySpecificity(a, b Runner) int {
	aWildcards := strings.Count(a.Key(), wildcard)
	bWildcards := strings.Count(b.Key(), wildcard)
	return cmp.Or(
		cmp.Compare(len(b.Key())-bWildcards, len(a.Key())-aWildcards),
		cmp.Compare(aWildcards, bWildcards),
		strings.Compare(a.Key(), b.Key()),
	)
}

// findPattern returns the most specific own runner whose pattern fits a normalized label. provider is the one whose grammar
// the label fits, if any: a catch-all for the team's own machines must not claim that provider's jobs.
func (c *Catalog) findPattern(label, provider string) (Runner, bool) {
	for _, r := range c.patterns {
		isCatchAll := strings.HasPrefix(r.Target, wildcard)
		if isCatchAll && provider != "" && provider != r.Provider {
			continue
		}
		if domain.MatchWildcard(r.Key(), label) {
			r.Label = label
			return r, true
		}
	}
	return Runner{}, false
}
