package sandbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const topTags = 50

// ReportStore answers questions about many sandboxes.
type ReportStore interface {
	// Tally sums a selection by provider within each of buckets, which must cover its period,
	// and fills the rankings, all from one moment's records.
	Tally(ctx context.Context, selection Selection, buckets []domain.Period, rankings ...*Ranking) ([]map[string]Totals, error)
	// EachGroup visits every value of a tag key, dearest first, and returns the figures of the sandboxes without it.
	EachGroup(ctx context.Context, selection Selection, key string, visit func(TagRow) error) (untagged Figures, err error)
	// EachSizedRun visits each sandbox of a selection that came with a size.
	EachSizedRun(ctx context.Context, selection Selection, visit func(Size, Totals) error) error
	History(ctx context.Context, selection Selection, page Page) ([]Sandbox, error)
	TagKeys(ctx context.Context, orgID string, period domain.Period, limit int) ([]string, error)
	HasSandboxes(ctx context.Context, orgID string) (bool, error)
}

// Report is what a selection of sandboxes cost.
type Report struct {
	Period     domain.Period
	Totals     Totals
	ByProvider []ProviderRow
	ByTag      []TagRow
	Series     []pricing.Point
	Grouping   *Grouping // nil unless asked for
}

// ProviderRow is the sandboxes on one provider.
type ProviderRow struct {
	Provider string
	Totals
}

// Grouping splits the total by the values of one tag key.
type Grouping struct {
	Key      string
	Groups   []TagRow
	Other    Figures
	Untagged Figures
}

// Report returns the whole report. The query's group_by and limit ask for a Grouping.
func (s *Service) Report(ctx context.Context, caller account.Caller, query Query) (Report, error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return Report{}, err
	}
	limit, err := domain.ParseLimit(query.Params.Get("limit"))
	if err != nil {
		return Report{}, err
	}
	tags := &Ranking{Limit: topTags}
	groups := &Ranking{Key: query.Params.Get("group_by"), Limit: limit}
	rankings := []*Ranking{tags}
	if groups.Key != "" {
		rankings = append(rankings, groups)
	}
	report, err := s.tally(ctx, selection, selection.Period.Buckets(), rankings...)
	report.ByTag = tags.Rows
	if groups.Key != "" {
		report.Grouping = &Grouping{Key: groups.Key, Groups: groups.Rows, Other: groups.Total, Untagged: report.Totals.Figures.Plus(groups.Total.Negated())}
		for _, group := range groups.Rows {
			report.Grouping.Other = report.Grouping.Other.Plus(group.Negated())
		}
	}
	return report, err
}

// Summary is a Report with only its totals and providers, which is much quicker.
func (s *Service) Summary(ctx context.Context, caller account.Caller, query Query) (Report, error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return Report{}, err
	}
	return s.tally(ctx, selection, []domain.Period{selection.Period})
}

// PreviousTotals returns the totals that the query's are compared with.
func (s *Service) PreviousTotals(ctx context.Context, caller account.Caller, query Query) (Totals, error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return Totals{}, err
	}
	selection.Period = selection.Period.ComparedWith(selection.Now)
	report, err := s.tally(ctx, selection, []domain.Period{selection.Period})
	return report.Totals, err
}

func (s *Service) tally(ctx context.Context, selection Selection, buckets []domain.Period, rankings ...*Ranking) (Report, error) {
	sums, err := s.store.Tally(ctx, selection, buckets, rankings...)
	if err != nil {
		return Report{}, err
	}
	report := Report{Period: selection.Period}
	byProvider := map[string]Totals{}
	for i, bucket := range buckets {
		point := pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
		for provider, totals := range sums[i] {
			point.ByProvider[provider] = totals.Cost
			byProvider[provider] = byProvider[provider].Plus(totals)
			report.Totals = report.Totals.Plus(totals)
		}
		report.Series = append(report.Series, point)
	}
	for provider, totals := range byProvider {
		report.ByProvider = append(report.ByProvider, ProviderRow{Provider: provider, Totals: totals})
	}
	slices.SortFunc(report.ByProvider, func(a, b ProviderRow) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Provider, b.Provider))
	})
	return report, nil
}

// EachGroup visits every value of the query's group_by, dearest first, and returns the figures of the untagged sandboxes.
// Other reports may be waiting for it to end, so visit must not wait for a client.
func (s *Service) EachGroup(ctx context.Context, caller account.Caller, query Query, visit func(TagRow) error) (Figures, error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return Figures{}, err
	}
	return s.store.EachGroup(ctx, selection, query.Params.Get("group_by"), visit)
}

// TagKeys returns the keys most used around the query's period, to suggest for grouping.
func (s *Service) TagKeys(ctx context.Context, caller account.Caller, query Query) ([]string, error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return nil, err
	}
	return s.store.TagKeys(ctx, selection.OrgID, selection.Period, maxTags)
}

// HasSandboxes reports whether the organization has ever reported a start.
func (s *Service) HasSandboxes(ctx context.Context, caller account.Caller) (bool, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return false, err
	}
	return s.store.HasSandboxes(ctx, caller.Org.ID)
}
