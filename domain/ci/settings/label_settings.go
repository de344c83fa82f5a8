package settings

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/runners"
)

const (
	maxLabelsPerRequest = 500
	maxProblemsListed   = 20
)

// LabelSetting allows or blocks one runner at one level.
type LabelSetting struct {
	Level   Level
	Label   string
	Enabled bool
}

// LabelChoice is one item of a list that allows or blocks runners.
type LabelChoice struct {
	Label   string `json:"label"`
	Enabled *bool  `json:"enabled"`
}

// DecodeLabelChoices reads the list of a JSON request.
func DecodeLabelChoices(list json.RawMessage) ([]LabelChoice, error) {
	items, err := domain.DecodeList[json.RawMessage]("labels", list, maxLabelsPerRequest)
	if err != nil {
		return nil, err
	}
	if items == nil {
		return nil, domain.Invalid("labels", `must be a list such as [{"label":"ubuntu-latest","enabled":true}]`)
	}
	choices := make([]LabelChoice, len(items))
	for i, item := range items {
		if err := domain.DecodeStrictJSON(item, &choices[i]); err != nil {
			return nil, domain.Invalid("labels", "item %d: %v", i, err)
		}
	}
	return choices, nil
}

// SetLabels allows or blocks runners at a level, all or none. The level's other labels stay as they are.
func (s *Service) SetLabels(ctx context.Context, caller account.Caller, input Level, choices []LabelChoice) error {
	return s.editLabels(ctx, caller, input, len(choices), func(e *editor, settings map[string]LabelSetting) error {
		var problems domain.FieldErrors
		chosen := map[string]bool{}
		for _, choice := range choices {
			r, known := ParseLabel("labels", choice.Label, e.Catalog, &problems)
			label := domain.Truncate(strings.TrimSpace(choice.Label), storage.MaxNameBytes)
			enabled, repeated := chosen[r.Key()]
			switch {
			case !known:
			case choice.Enabled == nil:
				problems.Add("labels", "%q needs enabled: true to allow it, or false to block it", label)
			case repeated && enabled != *choice.Enabled:
				problems.Add("labels", "%q is both allowed and blocked in this list, perhaps under two spellings", label)
			default:
				chosen[r.Key()] = *choice.Enabled
				settings[r.Key()] = LabelSetting{Level: e.Level, Label: r.Label, Enabled: *choice.Enabled}
			}
		}
		return problems[:min(len(problems), maxProblemsListed)].Err()
	})
}

// ParseLabel returns the runner that a setting for a label belongs to. If there is none, it adds a problem with field.
func ParseLabel(field, label string, catalog *runners.Catalog, problems *domain.FieldErrors) (r runners.Runner, known bool) {
	r, known = catalog.Find(label)
	if !known {
		label = domain.Truncate(strings.TrimSpace(label), storage.MaxNameBytes)
		problems.Add(field, "%q is no label that AutoPilot can read; check its spelling, or define it as an own runner", label)
	}
	if r.Pattern {
		r = catalog.Target(r) // the setting is the pattern's, and goes when the pattern does
	}
	return r, known
}

// ClearLabels removes a level's settings for runners, so that they inherit again.
func (s *Service) ClearLabels(ctx context.Context, caller account.Caller, input Level, labels []string) error {
	return s.editLabels(ctx, caller, input, len(labels), func(e *editor, settings map[string]LabelSetting) error {
		for _, label := range labels {
			r, known := e.Catalog.Find(label)
			_, set := settings[r.Key()]
			if !known && !set {
				return domain.Invalid("label", "%q is no label that AutoPilot can read; check its spelling",
					domain.Truncate(label, storage.MaxNameBytes))
			}
			delete(settings, r.Key())
		}
		return nil
	})
}

// editLabels passes a level's label settings to change, indexed by runner key, and saves the result.
func (s *Service) editLabels(
	ctx context.Context,
	caller account.Caller,
	input Level,
	count int,
	change func(*editor, map[string]LabelSetting) error,
) error {
	level, err := ParseLevel(input)
	if err != nil {
		return err
	}
	if count > maxLabelsPerRequest {
		return domain.Invalid("labels", "must hold at most %d items; send fewer at a time", maxLabelsPerRequest)
	}
	return s.edit(ctx, caller, level, func(e *editor) error {
		before := labelsByKey(e.Catalog, e.Level, e.Config.Labels)
		after := maps.Clone(before)
		if err := change(e, after); err != nil {
			return err
		}
		return e.saveLabels(ctx, before, after)
	})
}

// labelsByKey indexes those of the settings that are a level's own by their runner's key.
func labelsByKey(catalog *runners.Catalog, level Level, settings []LabelSetting) map[string]LabelSetting {
	byKey := map[string]LabelSetting{}
	for _, setting := range settings {
		// A rename can bring two spellings of one runner to a level, and then a block must outlast an allow.
		key := catalog.KeyOf(setting.Label)
		_, repeated := byKey[key]
		if setting.Level == level && (!repeated || !setting.Enabled) {
			byKey[key] = setting
		}
	}
	return byKey
}

func (e *editor) saveLabels(ctx context.Context, before, after map[string]LabelSetting) error {
	if err := e.tx.SaveLabels(ctx, e.Level, slices.Collect(maps.Values(after))); err != nil {
		return err
	}
	return e.audit(ctx, e.String(), DescribeLabels(before), DescribeLabels(after))
}

// DescribeLabels says of each label whether it is Allowed or Blocked.
func DescribeLabels(settings map[string]LabelSetting) map[string]State {
	states := map[string]State{}
	for _, setting := range settings {
		states[setting.Label] = Blocked
		if setting.Enabled {
			states[setting.Label] = Allowed
		}
	}
	return states
}
