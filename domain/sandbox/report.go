package sandbox

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const (
	topTags    = 50
	maxTagKeys = 100
)

// ReportStore answers questions about many runs.
type ReportStore interface {
	// Report runs read on one snapshot, so that the parts of a report add up.
	Report(ctx context.Context, query ReportQuery, read func(ReportReader) error) error
	History(ctx context.Context, query ReportQuery, page HistoryPage) ([]Run, error)
	// TagKeys puts first the keys that were used most in the period.
	TagKeys(ctx context.Context, orgID string, period domain.Period, limit int) ([]string, error)
	UnpricedMachines(ctx context.Context, orgID string, limit int) ([]UnpricedMachine, error)
	HasSandboxes(ctx context.Context, orgID string) (bool, error)
	Horizon(ctx context.Context, orgID string) (domain.Horizon, error)
}

// ReportReader reads the runs of one ReportQuery. For purged time it has only Totals and Costs, by facets and whole quarter hours.
// It refuses anything else with a domain.PurgedError.
type ReportReader interface {
	Horizon(ctx context.Context) (domain.Horizon, error)
	// Totals sums them by provider.
	Totals(ctx context.Context) (map[string]Totals, error)
	// Costs sums their cost by provider within each of buckets, which must cover the period in order.
	Costs(ctx context.Context, buckets []domain.Period) ([]map[string]pricing.Money, error)
	// TopTags returns the most expensive tags of any key, in the order of TagRow.Compare.
	TopTags(ctx context.Context, limit int) ([]TagRow, error)
	// EachGroup visits the values of one key, in the same order.
	EachGroup(ctx context.Context, page GroupPage, visit func(TagRow) error) error
	// Tagged sums the runs that have a key.
	Tagged(ctx context.Context, key string) (Usage, error)
	// Lines sums them by provider, machine and the value of one key, which may be empty, in no order.
	Lines(ctx context.Context, tagKey string) ([]Line, error)
	// EachSizedRun visits the runs that came with a size.
	EachSizedRun(ctx context.Context, visit func(SizedRun) error) error
}

// GroupPage asks for some of the values of a tag key.
type GroupPage struct {
	Key    string
	Search string // part of a value, in any case
	Offset int
	Limit  int // zero for all
}

// Report is what the runs of a period cost.
type Report struct {
	Period     domain.Period
	Basis      Basis
	Totals     Totals
	ByProvider []ProviderRow
	Series     []pricing.Point
	ByTag      []TagRow  // empty if the request has by_tag=false, or Purged is set
	Grouping   *Grouping // nil unless the request has group_by
	// Purged is zero unless the period begins in purged time.
	Purged domain.Horizon
}

// ProviderRow is the runs on one provider.
type ProviderRow struct {
	Provider string
	Totals
}

// Grouping splits the total by the values of one tag key. Groups, Other and Untagged add up to it.
type Grouping struct {
	GroupPage
	Groups   []TagRow
	HasMore  bool // another page follows
	Other    Usage
	Untagged Usage
}

// Report returns the whole report. The request's group_by, with limit, offset and group_search, asks for a Grouping.
func (s *Service) Report(ctx context.Context, caller account.Caller, request ReportRequest) (Report, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return Report{}, err
	}
	page, byTag, err := parseReportOptions(request.Params)
	if err != nil {
		return Report{}, err
	}

	var report Report
	err = s.store.Report(ctx, query, func(r ReportReader) (err error) {
		if report, err = summarize(ctx, r, query); err != nil {
			return err
		}
		if report.Series, err = series(ctx, r, query.Period); err != nil {
			return err
		}
		horizon, err := r.Horizon(ctx)
		if err != nil {
			return err
		}
		report.Purged = horizon.Within(query.Period)

		if byTag && report.Purged.IsZero() {
			if report.ByTag, err = r.TopTags(ctx, topTags); err != nil {
				return err
			}
		}
		if page.Key != "" {
			report.Grouping, err = group(ctx, r, page, report.Totals.Usage)
		}
		return err
	})
	return report, err
}

func parseReportOptions(params url.Values) (page GroupPage, byTag bool, err error) {
	page = GroupPage{Key: params.Get("group_by"), Search: parseSearch(params, "group_search")}
	if page.Limit, err = domain.ParseLimit(params.Get("limit")); err != nil {
		return page, false, err
	}

	var problems domain.FieldErrors
	if text := strings.TrimSpace(params.Get("offset")); text != "" {
		offset, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			problems.Add("offset", "must be a whole number, 0 or more")
		}
		page.Offset = int(offset)
	}
	wanted := parseFlag(params, "by_tag", &problems)
	return page, wanted == nil || *wanted, problems.Err()
}

func summarize(ctx context.Context, r ReportReader, query ReportQuery) (Report, error) {
	byProvider, err := Checked(r).Totals(ctx)
	report := Report{Period: query.Period, Basis: query.Basis}
	for provider, totals := range byProvider {
		report.Totals = report.Totals.Add(totals)
		report.ByProvider = append(report.ByProvider, ProviderRow{Provider: provider, Totals: totals})
	}
	slices.SortFunc(report.ByProvider, func(a, b ProviderRow) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Provider, b.Provider))
	})
	return report, err
}

func series(ctx context.Context, r ReportReader, period domain.Period) (points []pricing.Point, err error) {
	buckets := period.Buckets()
	costs, err := r.Costs(ctx, buckets)
	for i, byProvider := range costs {
		points = append(points, pricing.Point{Start: buckets[i].From, ByProvider: byProvider})
	}
	return points, err
}

func group(ctx context.Context, r ReportReader, page GroupPage, total Usage) (*Grouping, error) {
	g := &Grouping{GroupPage: page}
	page.Limit++ // one more tells whether another page follows
	err := r.EachGroup(ctx, page, func(row TagRow) error {
		g.HasMore = len(g.Groups) == g.Limit
		if !g.HasMore {
			g.Groups = append(g.Groups, row)
			g.Other = g.Other.Sub(row.Usage)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	tagged, err := r.Tagged(ctx, page.Key)
	g.Other = g.Other.Add(tagged)
	g.Untagged = total.Sub(tagged)
	return g, err
}

// Summary is a Report with only its totals and providers, which is much quicker.
func (s *Service) Summary(ctx context.Context, caller account.Caller, request ReportRequest) (Report, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return Report{}, err
	}
	return s.summary(ctx, query)
}

func (s *Service) summary(ctx context.Context, query ReportQuery) (report Report, err error) {
	err = s.store.Report(ctx, query, func(r ReportReader) (err error) {
		report, err = summarize(ctx, r, query)
		return err
	})
	return report, err
}

// PreviousTotals returns the totals that the request's are compared with. They are zero if a purge has left too little to sum.
func (s *Service) PreviousTotals(ctx context.Context, caller account.Caller, request ReportRequest) (Totals, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return Totals{}, err
	}
	query.Period = query.Period.ComparedWith(query.Now)
	report, err := s.summary(ctx, query)
	if domain.IsPurged(err) {
		return Totals{}, nil
	}
	return report.Totals, err
}

// EachGroup visits every value of the request's group_by, most expensive first, and returns the usage of the untagged runs.
// Other reports may be waiting for it to end, so visit must not wait for a client.
func (s *Service) EachGroup(ctx context.Context, caller account.Caller, request ReportRequest, visit func(TagRow) error) (untagged Usage, err error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return Usage{}, err
	}
	err = s.store.Report(ctx, query, func(r ReportReader) error {
		report, err := summarize(ctx, r, query)
		if err != nil {
			return err
		}
		untagged = report.Totals.Usage
		return r.EachGroup(ctx, GroupPage{Key: request.Params.Get("group_by")}, func(row TagRow) error {
			untagged = untagged.Sub(row.Usage)
			return visit(row)
		})
	})
	return untagged, err
}

// TagKeys returns the keys to offer for grouping: those of the request's period, and then earlier ones.
func (s *Service) TagKeys(ctx context.Context, caller account.Caller, request ReportRequest) ([]string, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return nil, err
	}
	return s.store.TagKeys(ctx, query.OrgID, query.Period, maxTagKeys)
}

// HasSandboxes reports whether the organization has ever had a run.
func (s *Service) HasSandboxes(ctx context.Context, caller account.Caller) (bool, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return false, err
	}
	return s.store.HasSandboxes(ctx, caller.Org.ID)
}
