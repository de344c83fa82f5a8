package alert

import (
	"context"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Status says whether an alert still needs attention. The values are part of the JSON API.
type Status string

// A budget's warning counts as closed once the budget is exceeded.
const (
	StatusOpen   Status = "open"
	StatusClosed Status = "closed"
)

// Entry is an alert in a list.
type Entry struct {
	Alert
	Status Status
	// Deliveries has a message for each destination. Its ID is empty while the alert waits to be put in one.
	Deliveries []Message
}

// Filter asks for a page of a list, as typed. An empty field leaves the list whole.
type Filter struct {
	Type   string
	Status string // a Status for alerts, and a State for messages
	Limit  string
	Cursor string
}

// Query is a Filter on alerts, parsed.
type Query struct {
	Type   Type
	Status Status
	Limit  int
	After  *domain.Cursor // its keys are a type and an id
}

// MessageQuery is a Filter on messages, parsed.
type MessageQuery struct {
	Type  Type
	State State
	Limit int
	After *domain.Cursor // its key is an id
}

// Open returns the alerts whose Until has not passed, newest first. It leaves out the warning of a budget that is exceeded.
func (s *Service) Open(ctx context.Context, caller account.Caller) ([]Alert, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.store.Open(ctx, caller.Org.ID, s.now())
}

// List returns a page of alerts, newest first, and the cursor of the next page if there is one.
func (s *Service) List(ctx context.Context, caller account.Caller, filter Filter) (entries []Entry, next string, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, "", err
	}
	limit, after, err := filter.page(2)
	if err != nil {
		return nil, "", err
	}
	var problems domain.FieldErrors
	query := Query{
		Type:   parseOptional("type", filter.Type, Types, &problems),
		Status: parseOptional("status", filter.Status, []Status{StatusOpen, StatusClosed}, &problems),
		Limit:  limit + 1,
		After:  after,
	}
	if err := problems.Err(); err != nil {
		return nil, "", err
	}

	entries, err = s.store.Alerts(ctx, caller.Org.ID, query, s.now())
	if len(entries) <= limit {
		return entries, "", err
	}
	last := entries[limit-1]
	return entries[:limit], domain.Cursor{UnixMilli: last.RaisedAt.UnixMilli(), Keys: []string{string(last.Type), last.ID}}.String(), err
}

// Messages is List for what was sent.
func (s *Service) Messages(ctx context.Context, caller account.Caller, filter Filter) (messages []Message, next string, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, "", err
	}
	limit, after, err := filter.page(1)
	if err != nil {
		return nil, "", err
	}
	var problems domain.FieldErrors
	query := MessageQuery{
		Type:  parseOptional("type", filter.Type, slices.Concat(Types, []Type{Digest, Test}), &problems),
		State: parseOptional("status", filter.Status, States, &problems),
		Limit: limit + 1,
		After: after,
	}
	if err := problems.Err(); err != nil {
		return nil, "", err
	}

	messages, err = s.store.Messages(ctx, caller.Org.ID, query)
	if len(messages) <= limit {
		return messages, "", err
	}
	last := messages[limit-1]
	return messages[:limit], domain.Cursor{UnixMilli: last.CreatedAt.UnixMilli(), Keys: []string{last.ID}}.String(), err
}

func (f Filter) page(cursorKeys int) (limit int, after *domain.Cursor, err error) {
	if limit, err = domain.ParseLimit(f.Limit); err != nil {
		return 0, nil, err
	}
	after, err = domain.ParseCursor(f.Cursor, cursorKeys)
	return limit, after, err
}

func parseOptional[T ~string](field, text string, options []T, problems *domain.FieldErrors) T {
	if domain.Normalize(text) == "" {
		return ""
	}
	return domain.ParseEnum(field, text, options, problems)
}
