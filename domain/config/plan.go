package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// planner works out what a document makes of the stored settings. It reads no store, and leaves every rule about a value to
// the package that owns the setting.
type planner struct {
	doc    Document
	stored state
	prune  bool
	book   *pricing.Book
	now    time.Time // in the organization's zone
	// newNames has the current names of the document's renamed repositories.
	newNames map[string]string

	want     state
	mistakes Remarks
	notes    Remarks
	refused  refusals
	// runnerFailed means that the catalog may lack a runner which the file meant to define.
	runnerFailed bool
}

// plan runs the planner, and returns its changes or its mistakes.
func (p *planner) plan() (Outcome, error) {
	p.run()
	if err := p.mistakes.Err(); err != nil {
		return Outcome{}, err
	}
	changes := changesBetween(p.stored, p.want, nil)
	if items := size(changes); items > MaxChanges {
		return Outcome{}, domain.Errorf(domain.CodeTooLarge,
			"The file would change %d items, and one apply can change %d. Make the change in parts.", items, MaxChanges)
	}
	return Outcome{Changes: changes, Notes: p.notes}, nil
}

// run fills in want. An item with a mistake stays as it is stored.
func (p *planner) run() {
	p.mistakes = slices.Clone(p.doc.Mistakes)
	p.refused = refusals{}
	p.planSandboxes()
	p.planRates()
	p.planCI()
	p.planBudgets()
}

// section is what planList must know about a list of entries E, which are stored as V.
type section[E, V any] struct {
	name  string
	limit int // none if zero
	// key identifies an entry. It is empty if the entry's name is missing or wrong, which parse then reports.
	key   func(E) string
	parse func(item Item[E], stored *V) (V, domain.FieldErrors)
}

// planList returns the items that a section should have.
func planList[E, V any](p *planner, s section[E, V], list *List[E], stored map[string]V) map[string]V {
	want := map[string]V{}
	if list == nil || !p.prune {
		maps.Copy(want, stored)
	}
	if list == nil {
		p.noteMissing(s.name)
		return want
	}

	firstLines := map[string]int{}
	for _, item := range list.Items {
		key := s.key(item.Entry)
		if first, repeated := firstLines[key]; repeated && key != "" {
			p.mistakes.Add(item.Line, "%q is already in %s, at line %d", domain.Truncate(strings.TrimSpace(key), 300), s.name, first)
			continue
		}
		firstLines[key] = item.Line

		before := domain.Lookup(stored, key)
		if value, problems := s.parse(item, before); p.accept(s.name, key, item.Source, problems) {
			want[key] = value
		} else if before != nil {
			want[key] = *before
		}
	}
	if s.limit > 0 && len(want) > max(s.limit, len(stored)) {
		p.mistakes.Add(list.Line, "%s: an organization can have %d, and this would make %d", s.name, s.limit, len(want))
	}
	return want
}

func (p *planner) noteMissing(section string) {
	if p.prune {
		p.notes.Add(0, "the file has no section %s, so nothing is pruned there", section)
	}
}

// accept records an item's problems as mistakes, and reports whether the item is sound.
func (p *planner) accept(section, key string, source Source, problems domain.FieldErrors) bool {
	for _, problem := range problems {
		// What seems to be missing from a flawed item may be the very field that could not be read.
		if !source.Flawed || source.gives(problem.Field) {
			p.mistakes.Add(source.lineOf(problem.Field, problem.Message), "%s: %s", problem.Field, problem.Message)
		}
	}
	isSound := len(problems) == 0 && !source.Flawed
	if !isSound {
		p.refused.add(section, key, source)
	}
	return isSound
}

// merge returns the entry that an item asks for. Without prune, that keeps the stored fields which the item leaves out.
//
// If the entry is just what is stored, it need not be parsed. What an earlier release or price book allowed then stays valid.
func merge[E, V any](p *planner, item Item[E], stored *V, entryOf func(V) E) (entry E, unchanged bool) {
	if stored == nil {
		return item.Entry, false
	}
	before := entryOf(*stored)
	entry = item.Entry
	if !p.prune {
		entry = item.over(before)
	}
	return entry, reflect.DeepEqual(entry, before)
}

func (p *planner) planSandboxes() {
	p.want.sandboxes = p.stored.sandboxes
	item := p.doc.Sandboxes
	if item == nil {
		p.noteMissing(SectionSandboxes)
		return
	}

	entry, _ := merge(p, *item, &p.stored.sandboxes, newSandboxSettings)
	settings, err := sandbox.SettingsChange(entry).Apply(sandbox.DefaultSettings)
	if p.accept(SectionSandboxes, "", item.Source, domain.FieldErrorsOf(err)) {
		p.want.sandboxes = settings
	}
}

func (p *planner) planRates() {
	p.want.rates = planList(p, section[Rate, sandbox.Rate]{
		name:  SectionRates,
		limit: sandbox.MaxRates,
		key:   func(r Rate) string { return domain.Normalize(r.Provider) },
		parse: p.parseRate,
	}, p.doc.Rates, p.stored.rates)
}

func (p *planner) parseRate(item Item[Rate], stored *sandbox.Rate) (rate sandbox.Rate, problems domain.FieldErrors) {
	if stored != nil && !p.prune {
		item.Entry.GPUs = stored.GPUs.With(item.Entry.GPUs)
		item.Entry.MachinePrices = withMachinePrices(stored.MachinePrices, item.Entry.MachinePrices)
	}
	entry, unchanged := merge(p, item, stored, newRate)
	if unchanged {
		return *stored, nil
	}
	if !item.gives("as_of") {
		entry.AsOf = ""
	}
	rate = entry.input().Parse(p.book, p.now, &problems)
	if stored == nil {
		return rate, problems
	}

	// Prices with no date are as of the day on which they changed, or the file would differ again every morning.
	after := newRate(rate)
	if entry.AsOf == "" && after.AsOf != "" {
		after.AsOf = newRate(*stored).AsOf
	}
	if len(fieldChanges(newRate(*stored), after)) == 0 {
		return *stored, problems
	}
	return rate, problems
}

// withMachinePrices returns the stored prices, with the given ones added or in their place.
func withMachinePrices(stored map[string]float64, given pricing.PriceList) pricing.PriceList {
	if len(stored) == 0 {
		return given
	}
	prices := maps.Clone(stored)
	for name := range given {
		delete(prices, domain.Normalize(name))
	}
	maps.Copy(prices, given)
	return prices
}

func (p *planner) planRunners(listed *runners.Catalog) {
	mistakes := len(p.mistakes)
	want := planList(p, section[Runner, runners.OwnRunner]{
		name:  SectionRunners,
		limit: runners.MaxOwnRunners,
		key:   func(r Runner) string { return runners.OwnKey(listed, r.Label) },
		parse: func(item Item[Runner], stored *runners.OwnRunner) (runners.OwnRunner, domain.FieldErrors) {
			p.runnerFailed = p.runnerFailed || item.Flawed
			return p.parseRunner(item, stored, listed)
		},
	}, p.doc.Runners, p.stored.runners)
	p.runnerFailed = p.runnerFailed || len(p.mistakes) > mistakes

	// The connection to GitHub would only add its runners again, without their settings.
	for key, runner := range p.stored.runners {
		if _, kept := want[key]; !kept && runner.FromGitHub {
			want[key] = runner
		}
	}
	p.want.setRunners(p.book, want)
}

func (p *planner) parseRunner(
	item Item[Runner],
	stored *runners.OwnRunner,
	listed *runners.Catalog,
) (runner runners.OwnRunner, problems domain.FieldErrors) {
	entry, unchanged := merge(p, item, stored, newRunner)
	fromGitHub := item.Entry.FromGitHub
	switch {
	case unchanged && fromGitHub == stored.FromGitHub:
		return *stored, nil
	case fromGitHub && stored != nil && stored.FromGitHub:
		p.notes.Add(item.Line, "%q stays as GitHub describes it; to use the file's values, delete its from_github", stored.Label)
		return *stored, nil
	}
	runner = entry.input().Parse(listed, &problems)
	runner.FromGitHub = fromGitHub
	return runner, problems
}

func (p *planner) planBudgets() {
	p.want.budgets = planList(p, section[Budget, budget.Budget]{
		name:  SectionBudgets,
		limit: budget.MaxBudgets,
		key:   func(b Budget) string { return budget.Budget{Name: b.Name}.Key() },
		parse: p.parseBudget,
	}, p.doc.Budgets, p.stored.budgets)
}

func (p *planner) parseBudget(item Item[Budget], stored *budget.Budget) (budget.Budget, domain.FieldErrors) {
	entry, unchanged := merge(p, item, stored, newBudget)
	if unchanged {
		return *stored, nil
	}
	b, err := budget.Input(entry).Parse()
	b.Provider = budget.ResolveProvider(p.book, b.Provider)

	// A client may send a tag with spaces around it. A file has those only between quotes, where they are no slip of the hand.
	typed := sandbox.Tag{Key: entry.TagKey, Value: string(entry.TagValue)}
	if err == nil && b.TagValue != "" && typed != b.Scope("").Tag {
		b.TagKey = typed.Key
		b.TagValue = typed.Value
		p.notes.Add(item.Line, "the tag of %q has spaces around it, so it counts only sandboxes whose tag has them too", b.Name)
	}
	return b, domain.FieldErrorsOf(err)
}
