package sandboxes

import (
	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// chip is a filter in effect, and the address without it.
type chip struct {
	name    string
	value   string
	without ui.Link
}

func (t Tab) chips() (chips []chip) {
	yesOrNo := ui.Names{"true": "yes", "false": "no"}
	states := ui.Names{}
	for _, state := range sandbox.States {
		states[string(state)] = format.Capital(string(state))
	}
	filters := []struct {
		param  string
		name   string
		values ui.Names // how values are shown, if not as they are
	}{
		{param: "provider", name: "Provider", values: t.Names},
		{param: "size_class", name: "Size"},
		{param: "state", name: "State", values: states},
		{param: "routed", name: "Routed", values: yesOrNo},
		{param: "unpriced", name: "Unpriced", values: yesOrNo},
		{param: "capped", name: "Capped", values: yesOrNo},
		{param: "default_size", name: "Default size", values: yesOrNo},
		{param: "sandbox_id", name: "Sandbox"},
		{param: "search", name: "ID contains"},
	}

	query := t.Here.Query
	for _, filter := range filters {
		if value := query.Get(filter.param); value != "" {
			chips = append(chips, chip{name: filter.name, value: filter.values.Of(value), without: t.Here.With(filter.param, "", "order", "")})
		}
	}
	if key := query.Get("tag_key"); key != "" {
		chips = append(chips, chip{name: key, value: query.Get("tag_value"), without: t.Here.With("tag_key", "", "tag_value", "")})
	}
	return chips
}

// scope returns those of the filters in effect that a budget can have. It cannot name a tag's empty value.
func (t Tab) scope() spend.Scope {
	query := t.Here.Query
	scope := spend.Scope{Product: spend.Sandboxes, Provider: query.Get("provider")}
	if query.Get("tag_value") != "" {
		scope.Tag = sandbox.Tag{Key: query.Get("tag_key"), Value: query.Get("tag_value")}
	}
	return scope
}

func (t Tab) scopeWithTag(tag sandbox.Tag) spend.Scope {
	scope := t.scope()
	scope.Tag = tag
	return scope
}

func (t Tab) scopeWithProvider(provider string) spend.Scope {
	scope := t.scope()
	scope.Provider = provider
	return scope
}

// toggle is a filter that History offers. Following it turns it on, or off if it is on.
type toggle struct {
	label string
	param string
	value string
}

func toggles() []toggle {
	states := domain.Map(sandbox.States, func(state sandbox.State) toggle {
		return toggle{label: format.Capital(string(state)), param: "state", value: string(state)}
	})
	return append(states,
		toggle{label: "Unpriced", param: "unpriced", value: "true"},
		toggle{label: "Capped", param: "capped", value: "true"},
		toggle{label: "Default size", param: "default_size", value: "true"},
	)
}

func (f toggle) isOn(here ui.Link) bool {
	return domain.Normalize(here.Query.Get(f.param)) == f.value
}

func (f toggle) link(here ui.Link) ui.Link {
	if f.isOn(here) {
		return here.With(f.param, "")
	}
	return here.With(f.param, f.value)
}
