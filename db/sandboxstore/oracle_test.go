package sandboxstore_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"time"

	"autopilot/db/sandboxstore"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// The oracle works reports out from what really happened, by a plain scan at list prices.
// It never sees an event, and shares only the billing of one run with the product.

type costed struct {
	life
	class                                   string
	machine                                 sandbox.Machine
	state                                   sandbox.State
	length                                  time.Duration
	cost, saved                             pricing.Money
	unpriced, capped, defaultSize, isRouted bool
	costIsCeiling, savingIsCeiling          bool
}

func (l life) costAt(now time.Time) costed {
	c := costed{life: l, class: l.size, state: sandbox.Running}
	end := now
	expiry := l.expires
	if expiry.IsZero() {
		expiry = l.followedAt
	}
	switch {
	case !l.stopped.IsZero():
		c.state = sandbox.State(l.closingType())
		end = l.stopped
	case !expiry.IsZero() && !expiry.After(now):
		c.state = sandbox.Expired
		end = expiry
	}
	inDoubt := l.stopped.IsZero() || !l.expires.IsZero() && l.stopped.After(l.expires)
	if limit := l.aliveAt().Add(24 * time.Hour); inDoubt && end.After(limit) {
		c.capped = true
		end = limit
	}
	c.length = max(end.Sub(l.started), 0)

	shape := sandbox.SizeNamed(l.size).Shape
	if assumed := pricing.Embedded().Sandbox(l.provider).DefaultSize; l.size == "" && assumed != nil {
		shape = *assumed
		c.class = sandbox.SizeOf(shape).Class
		c.defaultSize = true
	}
	c.machine = sandbox.Machine{Size: sandbox.Size{Class: c.class, Shape: shape}, Unsized: l.size == "", GPU: l.gpu}
	var priced bool
	c.cost, priced = c.bill(l.provider, shape)
	c.unpriced = !priced
	c.costIsCeiling = priced && l.provider == "vercel" && l.activeCPU == 0
	c.isRouted = l.decided && l.provider == "daytona"
	if c.isRouted && l.size == "md" && l.gpu.Count == 0 {
		baseline, _ := c.bill("vercel", shape)
		c.saved = baseline - c.cost
		c.savingIsCeiling = l.activeCPU == 0
	}
	return c
}

func (c costed) bill(provider string, shape pricing.Shape) (cost pricing.Money, priced bool) {
	terms := pricing.Tariff{SandboxProvider: pricing.Embedded().Sandbox(provider)}.Terms(shape, c.gpu)
	switch {
	case terms == nil:
		return 0, false
	case c.activeCPU > 0:
		return terms.CostWithCPU(c.length, c.activeCPU), true
	default:
		return terms.Cost(c.length), true
	}
}

// before returns the part of an amount that accrued before t, rounded down.
func (c costed) before(t time.Time, amount int64) int64 {
	if !t.After(c.started) {
		return 0
	}
	if elapsed := t.Sub(c.started); elapsed < c.length {
		share := new(big.Int).Mul(big.NewInt(amount), big.NewInt(elapsed.Milliseconds()))
		return share.Div(share, big.NewInt(c.length.Milliseconds())).Int64()
	}
	return amount
}

// totalsIn returns zero if the run has no part in the period.
func (c costed) totalsIn(period domain.Period, accrued bool) sandbox.Totals {
	started := period.Contains(c.started)
	carried := accrued && c.started.Before(period.From) && c.started.Add(c.length).After(period.From)
	if !started && !carried {
		return sandbox.Totals{}
	}
	part := func(amount int64) int64 {
		if accrued {
			return c.before(period.To, amount) - c.before(period.From, amount)
		}
		return amount
	}
	count := func(condition bool) int64 {
		if condition {
			return 1
		}
		return 0
	}
	return sandbox.Totals{
		Usage: sandbox.Usage{
			Sandboxes:         count(started && c.earlierRuns == 0),
			Runs:              count(started),
			Unpriced:          count(started && c.unpriced),
			CarriedIn:         count(carried),
			CarriedInUnpriced: count(carried && c.unpriced),
			RunMS:             part(c.length.Milliseconds()),
			Cost:              pricing.Money(part(int64(c.cost))),
		},
		Saved:          pricing.Money(part(int64(c.saved))),
		Routed:         count(started && c.isRouted),
		Expired:        count(started && c.state == sandbox.Expired),
		Running:        count(c.state == sandbox.Running),
		Capped:         count(c.capped),
		DefaultSize:    count(c.defaultSize),
		CostCeilings:   count(c.costIsCeiling),
		SavingCeilings: count(c.savingIsCeiling),
	}
}

func (c costed) passes(filters url.Values) bool {
	for name, value := range map[string]any{
		"provider": c.provider, "size_class": c.class, "state": c.state, "sandbox_id": c.id,
		"routed": c.isRouted, "unpriced": c.unpriced, "capped": c.capped, "default_size": c.defaultSize,
	} {
		if want := filters.Get(name); want != "" && want != fmt.Sprint(value) {
			return false
		}
	}
	value, tagged := c.tags[filters.Get("tag_key")]
	hasTag := !filters.Has("tag_key") || tagged && value == filters.Get("tag_value")
	return hasTag && strings.Contains(c.id, strings.ToLower(filters.Get("search")))
}

// scan is the runs that a request selects, newest first.
type scan struct {
	runs    []costed
	period  domain.Period
	accrued bool
}

func newScan(lives []life, period domain.Period, params url.Values, now time.Time) scan {
	s := scan{period: period, accrued: params.Get("basis") == "accrued"}
	for _, l := range lives {
		if c := l.costAt(now); s.totalsOf(c) != (sandbox.Totals{}) && c.passes(params) {
			s.runs = append(s.runs, c)
		}
	}
	slices.SortFunc(s.runs, func(a, b costed) int {
		return cmp.Or(b.started.Compare(a.started), strings.Compare(b.provider, a.provider), strings.Compare(b.id, a.id))
	})
	return s
}

func (s scan) totalsOf(c costed) sandbox.Totals {
	return c.totalsIn(s.period, s.accrued)
}

// tagRows returns a row for every tag of a key, or of any key, most expensive first.
func (s scan) tagRows(onlyKey string) (rows []sandbox.TagRow) {
	sums := map[sandbox.Tag]sandbox.Usage{}
	for _, c := range s.runs {
		for key, value := range c.tags {
			if tag := (sandbox.Tag{Key: key, Value: value}); onlyKey == "" || key == onlyKey {
				sums[tag] = sums[tag].Add(s.totalsOf(c).Usage)
			}
		}
	}
	for tag, usage := range sums {
		rows = append(rows, sandbox.TagRow{Tag: tag, Usage: usage})
	}
	slices.SortFunc(rows, func(a, b sandbox.TagRow) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Key, b.Key), strings.Compare(a.Value, b.Value))
	})
	return rows
}

// lines sums the runs by provider, machine and the value of a key, which may be empty.
func (s scan) lines(tagKey string) map[sandbox.LineKey]sandbox.Usage {
	sums := map[sandbox.LineKey]sandbox.Usage{}
	for _, c := range s.runs {
		key := sandbox.LineKey{Provider: c.provider, Machine: c.machine}
		key.Value, key.Tagged = c.tags[tagKey]
		sums[key] = sums[key].Add(s.totalsOf(c).Usage)
	}
	return sums
}

func (s scan) report(key string, limit int) sandbox.Report {
	grouping := &sandbox.Grouping{GroupPage: sandbox.GroupPage{Key: key, Limit: limit}}
	report := sandbox.Report{Period: s.period, Basis: sandbox.BasisStarted, Grouping: grouping}
	if s.accrued {
		report.Basis = sandbox.BasisAccrued
	}
	byProvider := map[string]sandbox.Totals{}
	for _, c := range s.runs {
		report.Totals = report.Totals.Add(s.totalsOf(c))
		byProvider[c.provider] = byProvider[c.provider].Add(s.totalsOf(c))
		if _, tagged := c.tags[key]; !tagged {
			grouping.Untagged = grouping.Untagged.Add(s.totalsOf(c).Usage)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(byProvider)) {
		report.ByProvider = append(report.ByProvider, sandbox.ProviderRow{Provider: provider, Totals: byProvider[provider]})
	}
	slices.SortStableFunc(report.ByProvider, func(a, b sandbox.ProviderRow) int { return cmp.Compare(b.Cost, a.Cost) })

	for _, bucket := range s.period.Buckets() {
		point := pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
		for _, c := range s.runs {
			if totals := c.totalsIn(bucket, s.accrued); totals.AllRuns() > 0 {
				point.ByProvider[c.provider] += totals.Cost
			}
		}
		report.Series = append(report.Series, point)
	}

	tags := s.tagRows("")
	report.ByTag = tags[:min(50, len(tags))]
	groups := s.tagRows(key)
	grouping.Groups = groups[:min(limit, len(groups))]
	grouping.HasMore = len(groups) > limit
	for _, row := range groups[len(grouping.Groups):] {
		grouping.Other = grouping.Other.Add(row.Usage)
	}
	return report
}

// agreesWithScan checks the report, the bill, its lines and the history that a request gives.
// The oracle's groups add up to its total by construction, so the product's must too.
func (m *team) agreesWithScan(lives []life, request sandbox.ReportRequest) {
	period, err := request.Period.Resolve(time.UTC, m.now())
	m.must.NoError(err)
	limit, err := domain.ParseLimit(request.Params.Get("limit"))
	m.must.NoError(err)
	s := newScan(lives, period, request.Params, m.now())

	rows := m.entries(request)
	m.must.Len(rows, len(s.runs), "the history of %v", request)
	for i, c := range s.runs {
		m.must.Equal(sandbox.Cursor{StartedAt: c.started, Key: sandbox.Key{Provider: c.provider, ID: c.id}}, rows[i].Cursor())
		m.must.Equal(s.totalsOf(c), rows[i].InPeriod, "%+v", c)
		m.must.Equal([]any{c.earlierRuns + 1, c.state, c.cost, c.tags}, []any{rows[i].Number, rows[i].State, domain.OrZero(rows[i].Cost), rows[i].Tags.Map()})
	}

	key := request.Params.Get("group_by")
	want := s.report(key, limit)
	m.must.Equal(want, m.report(request), "the report of %v", request)

	var groups []sandbox.TagRow
	untagged, err := m.EachGroup(m.ctx, m.owner, request, func(row sandbox.TagRow) error {
		groups = append(groups, row)
		return nil
	})
	m.must.NoError(err)
	m.must.Equal(s.tagRows(key), groups, "the bill of %v", request)
	m.must.Equal(want.Grouping.Untagged, untagged, "the bill of %v", request)

	for _, tagKey := range []string{key, ""} {
		m.must.Equal(s.lines(tagKey), m.lines(request, tagKey), "the lines by %q of %v", tagKey, request)
	}
}

func (m *team) lines(request sandbox.ReportRequest, tagKey string) map[sandbox.LineKey]sandbox.Usage {
	query, err := m.ResolveReport(m.owner, request)
	m.must.NoError(err)
	sums := map[sandbox.LineKey]sandbox.Usage{}
	m.must.NoError(sandboxstore.New(m.database).Report(m.ctx, query, func(r sandbox.ReportReader) error {
		lines, err := r.Lines(m.ctx, tagKey)
		for _, line := range lines {
			sums[line.LineKey] = line.Usage
		}
		m.must.Len(lines, len(sums), "each key has one line")
		return err
	}))
	return sums
}

func (m *team) entries(request sandbox.ReportRequest) (rows []sandbox.HistoryRow) {
	m.must.NoError(m.EachHistoryRow(m.ctx, m.owner, request, func(row sandbox.HistoryRow) error {
		rows = append(rows, row)
		return nil
	}))
	return rows
}
