package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// planCI takes the runners first, because they decide which labels and providers the other sections can name.
func (p *planner) planCI() {
	listed := runners.NewCatalog(p.book, runners.Overrides{})
	p.planRunners(listed)
	base := p.afterRunners(listed)

	p.want.ci.Providers = planList(p, section[Provider, settings.ProviderSettings]{
		name:  SectionProviders,
		key:   func(provider Provider) string { return domain.Normalize(provider.Provider) },
		parse: p.parseProvider,
	}, p.doc.Providers, base.Providers)

	organization := base.Levels[organizationKey]
	delete(base.Levels, organizationKey)
	p.want.ci.Levels = planList(p, section[Level, settings.LevelSnapshot]{
		name:  SectionLevels,
		key:   p.levelKey,
		parse: p.parseListedLevel,
	}, p.doc.Levels, base.Levels)
	p.want.ci.Levels[organizationKey] = p.planOrganization(organization)

	p.want.ci = p.want.ci.InForce(p.want.catalog, p.now)
}

// afterRunners returns the stored settings without those that go with a removed runner, or with a provider's last one.
func (p *planner) afterRunners(listed *runners.Catalog) settings.Snapshot {
	gone := map[string]bool{}
	for key, runner := range p.stored.runners {
		_, kept := p.want.runners[key]
		_, isListed := listed.Find(runner.Label)
		gone[key] = !kept && !isListed
	}
	remaining := settings.Snapshot{Providers: p.stored.ci.Providers, Levels: map[string]settings.LevelSnapshot{}}
	for key, level := range p.stored.ci.Levels {
		level.Labels = maps.Clone(level.Labels)
		maps.DeleteFunc(level.Labels, func(runner string, _ settings.LabelSetting) bool { return gone[runner] })
		remaining.Levels[key] = level
	}

	if !p.prune && p.doc.Runners != nil {
		p.refuseLostProviders(listed)
	}
	return remaining.InForce(p.want.catalog, p.now)
}

// refuseLostProviders stops a runner's change of provider from removing settings, which only prune may do.
func (p *planner) refuseLostProviders(listed *runners.Catalog) {
	for _, item := range p.doc.Runners.Items {
		before, existed := p.stored.runners[runners.OwnKey(listed, item.Entry.Label)]
		if !existed || slices.Contains(p.want.catalog.ProviderNames(), before.Provider) {
			continue
		}
		_, isSet := p.stored.ci.Providers[before.Provider]
		for _, level := range p.stored.ci.Levels {
			isSet = isSet || slices.Contains(level.Values.AllowedProviders, before.Provider)
		}
		if isSet {
			p.mistakes.Add(item.lineOf("provider", ""),
				"provider: %s would be left with no runner, and lose its limits and its place in allowed_providers; that needs --prune", before.Provider)
		}
	}
}

// unlessRunnerFailed drops the problems of fields that name a label or a provider, if a runner's own mistake may be their cause.
func (p *planner) unlessRunnerFailed(problems domain.FieldErrors) domain.FieldErrors {
	return slices.DeleteFunc(problems, func(problem domain.FieldError) bool {
		return p.runnerFailed && slices.Contains([]string{"provider", "allowed_providers", "labels"}, problem.Field)
	})
}

func (p *planner) parseProvider(item Item[Provider], stored *settings.ProviderSettings) (settings.ProviderSettings, domain.FieldErrors) {
	entry, _ := merge(p, item, stored, func(s settings.ProviderSettings) Provider { return newProvider(item.Entry.Provider, s) })
	input := settings.ProviderInput(entry)

	var problems domain.FieldErrors
	p.want.catalog.ParseProvider("provider", input.Provider, &problems)
	input.Check(&problems)
	return input.Apply(settings.ProviderSettings{}), p.unlessRunnerFailed(problems)
}

func (p *planner) planOrganization(stored settings.LevelSnapshot) settings.LevelSnapshot {
	given := p.doc.Organization
	if given == nil {
		p.noteMissing(SectionOrganization)
		return stored
	}
	level, problems := p.parseLevel(Item[Level]{Entry: Level{LevelValues: given.Entry}, Source: given.Source}, settings.Level{}, &stored)
	if !p.accept(SectionOrganization, "", given.Source, problems) {
		return stored
	}
	return level
}

// clean returns the level as it was written, in its canonical form.
func (l Level) clean(problems *domain.FieldErrors) settings.Level {
	level := settings.Level{Repository: l.Repository, WorkflowPath: l.WorkflowPath}.Clean(problems)
	if level.Repository == "" && problems.For("repository") == "" {
		problems.Add("repository", "is needed; the organization's own settings go in %s", SectionOrganization)
	}
	return level
}

func (p *planner) currentLevel(level settings.Level) settings.Level {
	level.Repository = cmp.Or(p.newNames[level.Repository], level.Repository)
	return level
}

func (p *planner) levelKey(entry Level) string {
	var problems domain.FieldErrors
	level := entry.clean(&problems)
	if len(problems) > 0 {
		return ""
	}
	return p.currentLevel(level).Key()
}

func (p *planner) parseListedLevel(item Item[Level], stored *settings.LevelSnapshot) (settings.LevelSnapshot, domain.FieldErrors) {
	var problems domain.FieldErrors
	written := item.Entry.clean(&problems)
	current := p.currentLevel(written)
	if current != written {
		p.notes.Add(item.Line, "%s has been renamed, so these are the settings of %s", written.Repository, current.Repository)
	}
	if strings.TrimSpace(item.Entry.WorkflowPath) == "" && len(item.Entry.Pins)+len(item.Entry.Assignments) > 0 {
		problems.Add("workflow_path", "is needed for pins and assignments, since a job belongs to one workflow")
	}

	level, more := p.parseLevel(item, current, stored)
	return level, append(problems, more...)
}

func (p *planner) parseLevel(item Item[Level], at settings.Level, stored *settings.LevelSnapshot) (settings.LevelSnapshot, domain.FieldErrors) {
	entry, _ := merge(p, p.withoutPassedPause(item), stored, newLevel)
	var kept settings.LevelSnapshot
	if stored != nil && !p.prune {
		kept = *stored
	}

	var problems domain.FieldErrors
	level := settings.LevelSnapshot{Level: at}
	level.Values = entry.input().Parse(settings.Resolved{Catalog: p.want.catalog, Now: p.now}, p.now.Location(), &problems)
	level.Labels = p.parseLabels(item, at, kept.Labels, &problems)
	level.Pins = parsePins(item.Entry.Pins, kept.Pins, &problems)
	level.Assignments = parseAssignments(item, kept.Assignments, &problems)
	return level, p.unlessRunnerFailed(problems)
}

// withoutPassedPause reads a pause that is over as if its line were not there, so that a file does not go bad with time.
func (p *planner) withoutPassedPause(item Item[Level]) Item[Level] {
	if item.Entry.PausedUntil == "" {
		return item
	}
	if until, _, err := domain.ParseTimeIn(item.Entry.PausedUntil, p.now.Location()); err != nil || until.After(p.now) {
		return item
	}

	p.notes.Add(item.lineOf("paused_until", ""), "paused_until has passed, so it pauses nothing")
	item.Entry.PausedUntil = ""
	item.Lines = maps.Clone(item.Lines)
	delete(item.Lines, "paused_until")
	return item
}

// namesInOrder returns the names in one of an item's maps in the order of the file, so that a repeat is blamed and not the first.
func namesInOrder(source Source, field string, byName map[string]string) []string {
	return slices.SortedFunc(maps.Keys(byName), func(a, b string) int {
		return cmp.Or(cmp.Compare(source.Lines[field+"."+a], source.Lines[field+"."+b]), strings.Compare(a, b))
	})
}

func (p *planner) parseLabels(
	item Item[Level],
	at settings.Level,
	kept map[string]settings.LabelSetting,
	problems *domain.FieldErrors,
) map[string]settings.LabelSetting {
	labels := map[string]settings.LabelSetting{}
	maps.Copy(labels, kept)

	spellings := map[string]string{}
	for _, label := range namesInOrder(item.Source, "labels", item.Entry.Labels) {
		state := domain.ParseEnum("labels."+label, item.Entry.Labels[label], []settings.State{settings.Allowed, settings.Blocked}, problems)
		runner, known := settings.ParseLabel("labels", label, p.want.catalog, problems)
		if first, repeated := spellings[runner.Key()]; known && repeated {
			problems.Add("labels", "%q is the same runner as %q; list it once", label, first)
		} else if known {
			spellings[runner.Key()] = label
			labels[runner.Key()] = settings.LabelSetting{Level: at, Label: runner.Label, Enabled: state == settings.Allowed}
		}
	}
	return labels
}

func parsePins(given, kept []string, problems *domain.FieldErrors) []string {
	var pins []string
	for _, text := range slices.Concat(kept, given) {
		key, wrong := settings.ParsePin(text)
		for _, problem := range wrong {
			problems.Add("pins", "%q %s", domain.Truncate(text, 64), problem.Message)
		}
		pins = append(pins, key)
	}
	slices.Sort(pins)
	if pins = slices.Compact(pins); len(pins) > settings.MaxJobSettings {
		problems.Add("pins", "a workflow can have %d, and this would make %d", settings.MaxJobSettings, len(pins))
	}
	return pins
}

func parseAssignments(item Item[Level], kept jobname.Assignments, problems *domain.FieldErrors) jobname.Assignments {
	if len(item.Entry.Assignments) == 0 {
		return kept
	}
	assignments := jobname.Assignments{}
	maps.Copy(assignments, kept)

	spellings := map[string]string{}
	for _, name := range namesInOrder(item.Source, "assignments", item.Entry.Assignments) {
		job, key, wrong := settings.ParseAssignment(name, item.Entry.Assignments[name])
		for _, problem := range wrong {
			problems.Add("assignments", "%q: the %s %s", domain.Truncate(name, 300), problem.Field, problem.Message)
		}
		if first, repeated := spellings[job]; repeated {
			problems.Add("assignments", "%q is the same job as %q; list it once", name, first)
		}
		spellings[job] = name
		assignments[job] = key
	}
	if len(assignments) > settings.MaxJobSettings {
		problems.Add("assignments", "a workflow can have %d, and this would make %d", settings.MaxJobSettings, len(assignments))
	}
	return assignments
}
