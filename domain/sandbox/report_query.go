package sandbox

import (
	"net/url"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// FilterParams are the request parameters that narrow a report.
var FilterParams = []string{"provider", "size_class", "state", "routed", "sandbox_id", "tag_key", "tag_value"}

// ReportRequest asks about a period. Params holds any filters, and the options of the report that is asked for.
type ReportRequest struct {
	Period domain.PeriodQuery
	Params url.Values
}

// Filter narrows a report. Each zero field lets everything through.
type Filter struct {
	Provider  string
	SizeClass string
	State     State
	Routed    *bool
	SandboxID string
	Tag       Tag
}

// ReportQuery is the sandboxes that a report covers, and the time as of which they are costed.
type ReportQuery struct {
	OrgID  string
	Period domain.Period
	Filter Filter
	Now    time.Time
}

func (s *Service) reportQuery(caller account.Caller, request ReportRequest) (ReportQuery, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return ReportQuery{}, err
	}
	now := s.now().Truncate(time.Millisecond)
	period, err := request.Period.Resolve(caller.Org.Zone, now)
	if err != nil {
		return ReportQuery{}, err
	}
	filter, err := parseFilter(request.Params)
	return ReportQuery{OrgID: caller.Org.ID, Period: period, Filter: filter, Now: now}, err
}

func parseFilter(params url.Values) (Filter, error) {
	var problems domain.FieldErrors
	filter := Filter{
		Provider:  domain.Normalize(params.Get("provider")),
		SizeClass: domain.Normalize(params.Get("size_class")),
		SandboxID: strings.TrimSpace(params.Get("sandbox_id")),
		Tag:       Tag{Key: params.Get("tag_key"), Value: params.Get("tag_value")},
	}
	if state := domain.Normalize(params.Get("state")); state != "" {
		filter.State = domain.ParseEnum("state", state, States, &problems)
	}
	if routed := domain.Normalize(params.Get("routed")); routed != "" {
		filter.Routed = new(domain.ParseEnum("routed", routed, []string{"true", "false"}, &problems) == "true")
	}
	switch {
	case filter.Tag.Key != "" && !params.Has("tag_value"):
		problems.Add("tag_value", "must come with tag_key; to see every value, use group_by")
	case filter.Tag.Key == "" && filter.Tag.Value != "":
		problems.Add("tag_key", "must come with tag_value")
	}
	return filter, problems.Err()
}
