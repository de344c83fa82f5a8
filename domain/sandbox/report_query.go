package sandbox

import (
	"net/url"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// FilterParams are the query parameters that narrow a report.
var FilterParams = []string{
	"provider", "size_class", "state", "routed", "unpriced", "capped", "default_size", "sandbox_id", "search", "tag_key", "tag_value",
}

// ReportRequest asks about a period. Params holds the basis, any filters, and the options of the report that is asked for.
type ReportRequest struct {
	Period domain.PeriodQuery
	Params url.Values
}

// Filter narrows a report. Each zero field lets everything through, except that voided runs are left out unless State asks for them.
type Filter struct {
	Provider    string
	SizeClass   string
	State       State
	Routed      *bool
	Unpriced    *bool
	Capped      *bool
	DefaultSize *bool
	SandboxID   string
	Search      string // part of a sandbox's id, in any case
	Tag         Tag
}

// AdmitsFacets applies the fields of the filter that are facets.
func (f *Filter) AdmitsFacets(facets Facets) bool {
	is := func(wanted *bool, flag bool) bool { return wanted == nil || *wanted == flag }
	return (f.State == facets.State || f.State == "" && facets.State != Voided) &&
		(f.Provider == "" || f.Provider == facets.Provider) &&
		(f.SizeClass == "" || f.SizeClass == facets.SizeClass) &&
		is(f.Routed, facets.Routed) && is(f.Unpriced, facets.Unpriced) && is(f.Capped, facets.Capped) && is(f.DefaultSize, facets.DefaultSize)
}

// ReportQuery is the runs that a report covers, and the time as of which they are costed.
type ReportQuery struct {
	OrgID  string
	Period domain.Period
	Basis  Basis
	Filter Filter
	Now    time.Time
}

// ResolveReport checks a request, and returns what it asks about.
func (s *Service) ResolveReport(caller account.Caller, request ReportRequest) (ReportQuery, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return ReportQuery{}, err
	}
	query := ReportQuery{OrgID: caller.Org.ID, Basis: BasisStarted, Now: s.now().Truncate(time.Millisecond)}
	var err error
	if query.Period, err = request.Period.Resolve(caller.Org.Zone, query.Now); err != nil {
		return ReportQuery{}, err
	}

	var problems domain.FieldErrors
	if basis := domain.Normalize(request.Params.Get("basis")); basis != "" {
		query.Basis = domain.ParseEnum("basis", basis, Bases, &problems)
	}
	query.Filter = parseFilter(request.Params, &problems)
	return query, problems.Err()
}

func parseFilter(params url.Values, problems *domain.FieldErrors) Filter {
	filter := Filter{
		Provider:    domain.Normalize(params.Get("provider")),
		SizeClass:   domain.Normalize(params.Get("size_class")),
		Routed:      parseFlag(params, "routed", problems),
		Unpriced:    parseFlag(params, "unpriced", problems),
		Capped:      parseFlag(params, "capped", problems),
		DefaultSize: parseFlag(params, "default_size", problems),
		SandboxID:   strings.TrimSpace(params.Get("sandbox_id")),
		Search:      parseSearch(params, "search"),
		Tag:         Tag{Key: params.Get("tag_key"), Value: params.Get("tag_value")},
	}
	if state := domain.Normalize(params.Get("state")); state != "" {
		filter.State = domain.ParseEnum("state", state, States, problems)
	}
	switch {
	case filter.Tag.Key != "" && !params.Has("tag_value"):
		problems.Add("tag_value", "must come with tag_key; to see every value, use group_by")
	case filter.Tag.Key == "" && filter.Tag.Value != "":
		problems.Add("tag_key", "must come with tag_value")
	}
	return filter
}

// parseFlag returns nil for a parameter that is empty or left out.
func parseFlag(params url.Values, name string, problems *domain.FieldErrors) *bool {
	text := domain.Normalize(params.Get(name))
	if text == "" {
		return nil
	}
	return new(domain.ParseEnum(name, text, []string{"true", "false"}, problems) == "true")
}

// parseSearch cuts text that is too long to be part of any id or tag value, which leaves it too long still.
func parseSearch(params url.Values, name string) string {
	return domain.Truncate(strings.TrimSpace(params.Get(name)), 2*MaxTagValueBytes)
}
