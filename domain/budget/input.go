package budget

import (
	"cmp"
	"encoding/json"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

const (
	maxNameBytes  = 100
	maxLimitUSD   = 1e9
	maxMaxRunning = 10_000_000
)

// Input is a budget as a caller writes it.
type Input struct {
	Name       string   `json:"name"`
	Product    string   `json:"product"`
	Provider   string   `json:"provider"`
	Repository string   `json:"repository"`
	TagKey     string   `json:"tag_key"`
	TagValue   TagValue `json:"tag_value"`
	Period     string   `json:"period"`
	LimitUSD   *float64 `json:"limit_usd"`
	MaxRunning *int     `json:"max_running"`
	Action     string   `json:"action"`
}

// TagValue is text, or a number or a boolean as it is written, just as in a sandbox's metadata.
type TagValue string

func (v *TagValue) UnmarshalJSON(raw []byte) error {
	if domain.IsNull(raw) || strings.ContainsRune(`"{[`, rune(raw[0])) {
		return json.Unmarshal(raw, (*string)(v))
	}
	*v = TagValue(raw)
	return nil
}

// Parse returns the budget, or an error that names every bad field.
func (in Input) Parse() (Budget, error) {
	var problems domain.FieldErrors
	b := Budget{Name: strings.TrimSpace(in.Name)}
	if !domain.IsName(b.Name, maxNameBytes) {
		problems.Add("name", "must be one line of 1 to %d bytes, with no control character", maxNameBytes)
	}

	b.Product = domain.ParseEnum("product", cmp.Or(domain.Normalize(in.Product), string(spend.Sandboxes)), spend.Products, &problems)
	in.readScope(&b, &problems)
	b.Period = domain.ParseEnum("period", in.Period, Periods, &problems)
	in.readLimits(&b, &problems)
	b.Action = domain.ParseEnum("action", cmp.Or(domain.Normalize(in.Action), string(Alert)), Actions, &problems)
	return b, problems.Err()
}

func (in Input) readScope(b *Budget, problems *domain.FieldErrors) {
	b.Provider = domain.Normalize(in.Provider)
	if b.Provider != "" && !domain.IsName(b.Provider, pricing.MaxNameBytes) {
		problems.Add("provider", "must be a name of at most %d bytes", pricing.MaxNameBytes)
	}

	b.TagKey = strings.TrimSpace(in.TagKey)
	b.TagValue = strings.TrimSpace(string(in.TagValue))
	switch {
	case b.TagKey == "" && b.TagValue != "":
		problems.Add("tag_key", "is needed for a tag value")
	case len(b.TagKey) > sandbox.MaxTagKeyBytes || !domain.IsValidText(b.TagKey):
		problems.Add("tag_key", "must be text of at most %d bytes", sandbox.MaxTagKeyBytes)
	case b.TagKey != "" && b.Product == spend.CI:
		problems.Add("tag_key", "applies only to sandboxes, since CI jobs have no tags")
	}
	if len(b.TagValue) > sandbox.MaxTagValueBytes || !domain.IsValidText(b.TagValue) {
		problems.Add("tag_value", "must be text of at most %d bytes", sandbox.MaxTagValueBytes)
	}

	b.Repository = settings.Level{Repository: in.Repository}.Clean(problems).Repository
	switch {
	case b.Repository == "":
	case b.Product == spend.Sandboxes:
		problems.Add("repository", "applies only to CI; set the product to ci")
	case b.TagKey != "":
		problems.Add("repository", "cannot go with a tag, since nothing has both")
	}
}

// readLimits refuses zero, which some callers mean as "nothing may run" and others as "no limit".
func (in Input) readLimits(b *Budget, problems *domain.FieldErrors) {
	if in.LimitUSD == nil && in.MaxRunning == nil {
		problems.Add("limit_usd", "is needed, unless there is a maximum of running sandboxes (max_running)")
	}

	if in.LimitUSD != nil {
		b.Limit = pricing.USD(min(max(*in.LimitUSD, 0), maxLimitUSD))
		if b.Limit == 0 || *in.LimitUSD > maxLimitUSD {
			problems.Add("limit_usd", "must be more than 0 and at most a billion; leave it out for no limit")
		}
	}

	if in.MaxRunning != nil {
		b.MaxRunning = int64(*in.MaxRunning)
		switch {
		case b.MaxRunning < 1 || b.MaxRunning > maxMaxRunning:
			problems.Add("max_running", "must be from 1 to 10 million; leave it out for no limit")
		case !b.Scope("").HasSandboxes():
			problems.Add("max_running", "applies only to sandboxes, since a budget never holds back a CI job")
		}
	}
}
