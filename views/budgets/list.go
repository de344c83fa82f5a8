package budgets

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/budget"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const pageSize = 25

// ListView is what the Budgets page shows.
type ListView struct {
	Here    ui.Link
	Budgets []budget.Status // all of them, by name
	Changes []auditlog.Entry
	Names   ui.Names
	Zone    *time.Location
	IsAdmin bool
}

// listPage is one page of the budgets that a search finds.
type listPage struct {
	budgets []budget.Status
	offset  int
	found   int
}

func (v ListView) search() string {
	return strings.TrimSpace(v.Here.Query.Get("search"))
}

// page puts the fullest first. Its cursor is an offset, since fullness changes by the second and so cannot mark a place.
func (v ListView) page() listPage {
	type ranked struct {
		index    int
		fullness float64
	}
	var found []ranked
	search := domain.Normalize(v.search())
	for i, s := range v.Budgets {
		if search == "" || strings.Contains(domain.Normalize(s.Name+" "+describeScope(s.Budget, v.Names)), search) {
			found = append(found, ranked{index: i, fullness: s.Fullness()})
		}
	}
	slices.SortFunc(found, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.fullness, a.fullness), cmp.Compare(a.index, b.index))
	})

	offset, err := strconv.Atoi(v.Here.Query.Get("cursor"))
	if err != nil || offset < 0 || offset >= len(found) {
		offset = 0
	}
	shown := domain.Map(found[offset:min(offset+pageSize, len(found))], func(r ranked) budget.Status { return v.Budgets[r.index] })
	return listPage{budgets: shown, offset: offset, found: len(found)}
}

func (p listPage) end() int {
	return p.offset + len(p.budgets)
}

func (p listPage) nextCursor() string {
	if p.end() == p.found {
		return ""
	}
	return strconv.Itoa(p.end())
}

// conclude sums up every budget, whatever the search.
func (v ListView) conclude() (tone ui.Tone, headline, detail string) {
	counts := map[state]int{}
	worst := within
	var refused int64
	for _, s := range v.Budgets {
		counts[stateOf(s)]++
		worst = max(worst, stateOf(s))
		refused += s.Refused
	}

	var sentences []string
	for _, group := range []struct {
		state     state
		one, many string
	}{
		{exceeded, "budget has reached its limit.", "budgets have reached their limits."},
		{atMaximum, "budget is at its maximum of running sandboxes.", "budgets are at their maximum of running sandboxes."},
		{near, "budget is past 80% of its limit.", "budgets are past 80% of their limits."},
		{headingOver, "budget is on course to pass its limit.", "budgets are on course to pass their limits."},
	} {
		if count := counts[group.state]; count > 0 {
			sentences = append(sentences, format.Plural(count, group.one, group.many))
		}
	}
	if worst == within {
		sentences = append(sentences, "Every budget is within its limit, and on course to stay there.")
	}
	if refused > 0 {
		sentences = append(sentences, format.Plural(refused, "create has", "creates have")+" been refused in the present periods.")
	}
	return worst.tone(), sentences[0], strings.Join(sentences[1:], " ")
}
