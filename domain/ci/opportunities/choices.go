package opportunities

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// RoutingLabel is the runner that the routing job is taken to use, as it does in the workflows that Setup gives.
const RoutingLabel = "ubuntu-slim"

// choices says where each workflow's jobs could go. Thousands of workflows share a few sets of settings, so each set is
// resolved once.
type choices struct {
	reader  Reader
	book    *pricing.Book
	now     time.Time
	levels  map[settings.Level]LevelSettings
	hosting map[string]bool
	org     settings.Config
	pins    map[settings.Level]*jobname.Matcher

	byOwner map[string]settings.Config
	menus   map[menuKey]*menu
}

type menuKey struct {
	owner            string
	public           bool
	enterpriseServer bool
	settings         string // a version of what the repository and the workflow set
}

// menu is the runners that one set of settings allows.
type menu struct {
	settings.Resolved
	statuses []settings.RunnerStatus
	offers   map[offerKey]offer
}

type offerKey struct {
	label, defaultRunner string
	heldBack             bool
}

// offer is what jobs pay where they are, and the runners that may be cheaper.
type offer struct {
	terms        pricing.Terms
	obstacle     Reason
	alternatives []settings.RunnerStatus
	connected    []pricing.Terms // of the cheapest alternatives that need no connecting
}

func loadChoices(ctx context.Context, r Reader, book *pricing.Book, level settings.Level, now time.Time) (c *choices, err error) {
	c = &choices{
		reader:  r,
		book:    book,
		now:     now,
		pins:    map[settings.Level]*jobname.Matcher{},
		byOwner: map[string]settings.Config{},
		menus:   map[menuKey]*menu{},
	}
	if c.levels, err = r.AllLevelSettings(ctx); err != nil {
		return nil, err
	}
	if c.hosting, err = r.Hosting(ctx); err != nil {
		return nil, err
	}
	if c.org, err = r.Config(ctx, settings.Level{}); err != nil {
		return nil, err
	}

	jobSettings, err := r.JobSettingsUnder(ctx, level)
	if err != nil {
		return nil, err
	}
	for _, s := range jobSettings {
		if c.pins[s.Level], err = pinMatcher(ctx, r, s); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// pinMatcher knows the pinned keys by the display names that routing knows them by.
func pinMatcher(ctx context.Context, r Reader, s settings.JobSettings) (*jobname.Matcher, error) {
	file, err := r.WorkflowFile(ctx, s.Level)
	if err != nil {
		return nil, err
	}
	decisions, err := r.LatestDecisions(ctx, s.Level)
	names := map[string]string{}
	maps.Copy(names, file.Jobs.DisplayNames("", s.Pins))
	for _, d := range decisions {
		for _, p := range d.Jobs {
			key := domain.Normalize(p.Name)
			names[key] = cmp.Or(p.DisplayName, names[key])
		}
	}
	keys := domain.Map(s.Pins, func(key string) jobname.Key { return jobname.Key{Name: key, DisplayName: names[key]} })
	return jobname.NewMatcher(keys, s.Assignments), err
}

func (c *choices) providerNames() map[string]string {
	names := map[string]string{}
	for _, provider := range settings.Resolve(c.book, c.org, settings.Level{}, c.now).Catalog.Providers {
		names[provider.Name] = provider.DisplayName
	}
	return names
}

// isPinned reports whether an admin has said that a job stays where it is.
func (c *choices) isPinned(job reports.Group) bool {
	matcher := c.pins[job.Level()]
	if matcher == nil {
		return false
	}
	match := matcher.Match(job.Job)
	return match.NotRouted || len(match.Keys) > 0
}

func (c *choices) menuFor(ctx context.Context, level settings.Level, public bool) (*menu, error) {
	key := menuKey{public: public}
	key.owner, _, _ = strings.Cut(level.Repository, "/")
	hostKnown := false
	if key.enterpriseServer, hostKnown = c.hosting[level.Repository]; !hostKnown {
		key.enterpriseServer = c.org.EnterpriseServer
	}
	for _, narrower := range level.Chain()[1:] {
		if own, found := c.levels[narrower]; found {
			labels := domain.Map(own.Labels, func(s settings.LabelSetting) []any { return []any{s.Label, s.Enabled} })
			key.settings += domain.Version([]any{own.Values, labels})
		}
	}
	if c.menus[key] != nil {
		return c.menus[key], nil
	}

	// Which labels have been proven depends on the owner.
	config, found := c.byOwner[key.owner]
	if !found {
		var err error
		if config, err = c.reader.Config(ctx, level); err != nil {
			return nil, err
		}
		c.byOwner[key.owner] = config
	}
	config.Public = public
	config.EnterpriseServer = key.enterpriseServer
	config.Settings = map[settings.Level]settings.Values{}
	config.Labels = nil
	for _, l := range level.Chain() {
		config.Settings[l] = c.levels[l].Values
		config.Labels = append(config.Labels, c.levels[l].Labels...)
	}

	resolved := settings.Resolve(c.book, config, level, c.now)
	c.menus[key] = &menu{Resolved: resolved, statuses: resolved.RunnerStatuses(), offers: map[offerKey]offer{}}
	return c.menus[key], nil
}

func (m *menu) routingJobCost() pricing.Money {
	runner, _ := m.Catalog.Find(RoutingLabel)
	return runner.Cost(time.Second, m.Config.Public)
}

// stillHoldsBack reports whether the rollout kept jobs from moving, and has yet to be completed. Once it is, their saving is
// already being made.
func (m *menu) stillHoldsBack(jobs similarJobs) bool {
	return jobs.Circumstance == routing.KeptByRollout && m.Effective.RolloutPercent < settings.FullRollout
}

func (m *menu) offerFor(jobs similarJobs) offer {
	key := offerKey{label: jobs.Label, defaultRunner: jobs.Default, heldBack: m.stillHoldsBack(jobs)}
	if known, found := m.offers[key]; found {
		return known
	}

	current, _ := m.Catalog.Find(jobs.Label)
	defaultRunner, _ := m.Catalog.Find(cmp.Or(jobs.Default, jobs.Label))
	alternatives := routing.Alternatives(m.Resolved, m.statuses, defaultRunner)
	if jobs.isPlaced() && m.Effective.Enabled && !key.heldBack {
		// Routing has weighed the connected runners already, and knows how the job really does on them.
		alternatives = slices.DeleteFunc(alternatives, settings.RunnerStatus.Listed)
	}

	public := m.Config.Public
	connected := slices.DeleteFunc(slices.Clone(alternatives), func(r settings.RunnerStatus) bool { return !r.Listed() })
	m.offers[key] = offer{
		terms:        current.Terms(public),
		obstacle:     obstacleOf(current, defaultRunner, public),
		alternatives: cheapestByIncrement(alternatives, public),
		connected:    domain.Map(cheapestByIncrement(connected, public), func(r settings.RunnerStatus) pricing.Terms { return r.Terms(public) }),
	}
	return m.offers[key]
}

// cheapestByIncrement keeps one runner for each billing step, since which step suits a job depends on its run times. Of equal
// prices it keeps the first, unless a later one needs no connecting.
func cheapestByIncrement(all []settings.RunnerStatus, public bool) (cheapest []settings.RunnerStatus) {
	for _, r := range all {
		i := slices.IndexFunc(cheapest, func(other settings.RunnerStatus) bool { return other.Increment == r.Increment })
		switch {
		case i < 0:
			cheapest = append(cheapest, r)
		case comparePrices(r, cheapest[i], public) < 0:
			cheapest[i] = r
		}
	}
	return cheapest
}

func comparePrices(a, b settings.RunnerStatus, public bool) int {
	return cmp.Or(cmp.Compare(a.Terms(public).Hourly, b.Terms(public).Hourly), domain.TrueFirst(a.Listed(), b.Listed()))
}

// isManagedByGitHub reports whether a workflow is one of GitHub's own, such as Dependabot's, which has no file to edit.
func isManagedByGitHub(workflow routing.Workflow) bool {
	return strings.HasPrefix(workflow.Path, "dynamic/")
}
