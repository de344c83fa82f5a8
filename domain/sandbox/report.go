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
	// Aggregate sums a query by provider within each of buckets, which must cover its period,
	// and fills the rankings, all from one moment's records.
	Aggregate(ctx context.Context, query ReportQuery, buckets []domain.Period, rankings ...*Ranking) ([]map[string]Totals, error)
	// EachGroup visits every value of a tag key, most expensive first, and returns the figures of the sandboxes without it.
	EachGroup(ctx context.Context, query ReportQuery, key string, visit func(TagRow) error) (untagged Usage, err error)
	// EachSizedRun visits each sandbox of a query that came with a size.
	EachSizedRun(ctx context.Context, query ReportQuery, visit func(Size, Totals) error) error
	History(ctx context.Context, query ReportQuery, page HistoryPage) ([]Sandbox, error)
	TagKeys(ctx context.Context, orgID string, period domain.Period, limit int) ([]string, error)
	HasSandboxes(ctx context.Context, orgID string) (bool, error)
}

// Report is what a query of sandboxes cost.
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
	Other    Usage
	Untagged Usage
}

// Report returns the whole report. The request's group_by and limit ask for a Grouping.
func (s *Service) Report(ctx context.Context, caller account.Caller, request ReportRequest) (Report, error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return Report{}, err
	}
	limit, err := domain.ParseLimit(request.Params.Get("limit"))
	if err != nil {
		return Report{}, err
	}
	tags := &Ranking{Limit: topTags}
	groups := &Ranking{Key: request.Params.Get("group_by"), Limit: limit}
	rankings := []*Ranking{tags}
	if groups.Key != "" {
		rankings = append(rankings, groups)
	}
	report, err := s.aggregate(ctx, query, query.Period.Buckets(), rankings...)
	report.ByTag = tags.Rows
	if groups.Key != "" {
		report.Grouping = &Grouping{Key: groups.Key, Groups: groups.Rows, Other: groups.Total, Untagged: report.Totals.Usage.Add(groups.Total.Neg())}
		for _, group := range groups.Rows {
			report.Grouping.Other = report.Grouping.Other.Add(group.Neg())
		}
	}
	return report, err
}

// Summary is a Report with only its totals and providers, which is much quicker.
func (s *Service) Summary(ctx context.Context, caller account.Caller, request ReportRequest) (Report, error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return Report{}, err
	}
	return s.aggregate(ctx, query, []domain.Period{query.Period})
}

// PreviousTotals returns the totals that the request's are compared with.
func (s *Service) PreviousTotals(ctx context.Context, caller account.Caller, request ReportRequest) (Totals, error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return Totals{}, err
	}
	query.Period = query.Period.ComparedWith(query.Now)
	report, err := s.aggregate(ctx, query, []domain.Period{query.Period})
	return report.Totals, err
}

func (s *Service) aggregate(ctx context.Context, query ReportQuery, buckets []domain.Period, rankings ...*Ranking) (Report, error) {
	sums, err := s.store.Aggregate(ctx, query, buckets, rankings...)
	if err != nil {
		return Report{}, err
	}
	report := Report{Period: query.Period}
	byProvider := map[string]Totals{}
	for i, bucket := range buckets {
		point := pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
		for provider, totals := range sums[i] {
			point.ByProvider[provider] = totals.Cost
			byProvider[provider] = byProvider[provider].Add(totals)
			report.Totals = report.Totals.Add(totals)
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

// EachGroup visits every value of the request's group_by, most expensive first, and returns the figures of the untagged sandboxes.
// Other reports may be waiting for it to end, so visit must not wait for a client.
func (s *Service) EachGroup(ctx context.Context, caller account.Caller, request ReportRequest, visit func(TagRow) error) (Usage, error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return Usage{}, err
	}
	return s.store.EachGroup(ctx, query, request.Params.Get("group_by"), visit)
}

// TagKeys returns the keys most used around the request's period, to suggest for grouping.
func (s *Service) TagKeys(ctx context.Context, caller account.Caller, request ReportRequest) ([]string, error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return nil, err
	}
	return s.store.TagKeys(ctx, query.OrgID, query.Period, maxTags)
}

// HasSandboxes reports whether the organization has ever reported a start.
func (s *Service) HasSandboxes(ctx context.Context, caller account.Caller) (bool, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return false, err
	}
	return s.store.HasSandboxes(ctx, caller.Org.ID)
}
