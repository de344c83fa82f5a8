package sandboxstore_test

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// The oracle works reports out from lives by a plain scan, at list prices. It shares only billing with the product.

type costed struct {
	life
	class  string
	state  sandbox.State
	totals sandbox.Totals
}

func (l life) costAt(now time.Time) costed {
	c := costed{life: l, class: l.size, state: sandbox.Running}
	end := now
	switch {
	case !l.stopped.IsZero():
		c.state = sandbox.Stopped
		end = l.stopped
	case !l.expires.IsZero() && !l.expires.After(now):
		c.state = sandbox.Expired
		end = l.expires
		c.totals.Expired = 1
	default:
		c.totals.Running = 1
	}
	run := min(max(end.Sub(l.started), 0), 24*time.Hour)
	c.totals.Sandboxes = 1
	c.totals.RunMS = run.Milliseconds()

	entry := pricing.Embedded().Sandbox(l.provider)
	shape := sandbox.SizeNamed(l.size).Shape
	if l.size == "" && entry.DefaultSize != nil {
		shape = *entry.DefaultSize
		c.class = sandbox.SizeOf(shape).Class
	}
	if terms := entry.Terms(shape); terms != nil {
		c.totals.Cost = terms.Cost(run)
	} else {
		c.totals.Unpriced = 1
	}
	if l.decided && l.provider == "daytona" {
		c.totals.Routed = 1
		if l.size == "md" {
			c.totals.Saved = pricing.Embedded().Sandbox("vercel").Terms(shape).Cost(run) - c.totals.Cost
		}
	}
	return c
}

func (c costed) passes(filters url.Values) bool {
	for name, value := range map[string]string{
		"provider": c.provider, "size_class": c.class, "state": string(c.state), "sandbox_id": c.id, "routed": strconv.FormatBool(c.totals.Routed == 1),
	} {
		if want := filters.Get(name); want != "" && want != value {
			return false
		}
	}
	value, tagged := c.tags[filters.Get("tag_key")]
	return !filters.Has("tag_key") || tagged && value == filters.Get("tag_value")
}

// scan returns the lives that a query selects, newest first.
func scan(lives []life, period domain.Period, filters url.Values, now time.Time) (selected []costed) {
	for _, l := range lives {
		if c := l.costAt(now); period.Contains(l.started) && c.passes(filters) {
			selected = append(selected, c)
		}
	}
	slices.SortFunc(selected, func(a, b costed) int {
		return cmp.Or(b.started.Compare(a.started), strings.Compare(b.provider, a.provider), strings.Compare(b.id, a.id))
	})
	return selected
}

// tagRows returns a row for every tag of a key, or of any key, most expensive first.
func tagRows(selected []costed, onlyKey string) (rows []sandbox.TagRow) {
	sums := map[sandbox.Tag]sandbox.Usage{}
	for _, c := range selected {
		for key, value := range c.tags {
			if tag := (sandbox.Tag{Key: key, Value: value}); onlyKey == "" || key == onlyKey {
				sums[tag] = sums[tag].Add(c.totals.Usage)
			}
		}
	}
	for tag, figures := range sums {
		rows = append(rows, sandbox.TagRow{Tag: tag, Usage: figures})
	}
	slices.SortFunc(rows, func(a, b sandbox.TagRow) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Key, b.Key), strings.Compare(a.Value, b.Value))
	})
	return rows
}

func expectedReport(selected []costed, period domain.Period, key string, limit int) sandbox.Report {
	report := sandbox.Report{Period: period, Grouping: &sandbox.Grouping{Key: key}}
	byProvider := map[string]sandbox.Totals{}
	for _, c := range selected {
		report.Totals = report.Totals.Add(c.totals)
		byProvider[c.provider] = byProvider[c.provider].Add(c.totals)
		if _, tagged := c.tags[key]; !tagged {
			report.Grouping.Untagged = report.Grouping.Untagged.Add(c.totals.Usage)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(byProvider)) {
		report.ByProvider = append(report.ByProvider, sandbox.ProviderRow{Provider: provider, Totals: byProvider[provider]})
	}
	slices.SortStableFunc(report.ByProvider, func(a, b sandbox.ProviderRow) int { return cmp.Compare(b.Cost, a.Cost) })

	for _, bucket := range period.Buckets() {
		point := pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
		for _, c := range selected {
			if bucket.Contains(c.started) {
				point.ByProvider[c.provider] += c.totals.Cost
			}
		}
		report.Series = append(report.Series, point)
	}

	tags := tagRows(selected, "")
	groups := tagRows(selected, key)
	report.ByTag = tags[:min(50, len(tags))]
	report.Grouping.Groups = groups[:min(limit, len(groups))]
	for _, row := range groups[len(report.Grouping.Groups):] {
		report.Grouping.Other = report.Grouping.Other.Add(row.Usage)
	}
	return report
}

// agreesWithScan checks the report, the bill and the history that a query gives. The oracle's parts add up by their making.
func (m *team) agreesWithScan(lives []life, query sandbox.ReportRequest) {
	period, err := query.Period.Resolve(time.UTC, m.now())
	m.must.NoError(err)
	limit, err := domain.ParseLimit(query.Params.Get("limit"))
	m.must.NoError(err)
	selected := scan(lives, period, query.Params, m.now())
	key := query.Params.Get("group_by")
	want := expectedReport(selected, period, key, limit)
	m.must.Equal(want, m.report(query), "the report of %v", query)

	var groups []sandbox.TagRow
	untagged, err := m.EachGroup(m.ctx, m.owner, query, func(row sandbox.TagRow) error {
		groups = append(groups, row)
		return nil
	})
	m.must.NoError(err)
	m.must.Equal(tagRows(selected, key), groups, "the bill of %v", query)
	m.must.Equal(want.Grouping.Untagged, untagged, "the bill of %v", query)

	entries := m.entries(query)
	m.must.Len(entries, len(selected), "the history of %v", query)
	for i, c := range selected {
		m.must.Equal(sandbox.Key{Provider: c.provider, ID: c.id}, entries[i].Key)
		m.must.Equal(c.totals, entries[i].TotalsAt(m.now()))
		m.must.Equal(c.tags, entries[i].Tags.Map())
	}
}

func (m *team) entries(query sandbox.ReportRequest) (entries []sandbox.HistoryRow) {
	m.must.NoError(m.EachHistoryRow(m.ctx, m.owner, query, func(e sandbox.HistoryRow) error {
		entries = append(entries, e)
		return nil
	}))
	return entries
}
