package sandbox

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Place is where a sandbox stands in history.
type Place struct {
	StartedAt time.Time
	Key
}

// Place returns where the sandbox stands.
func (s Sandbox) Place() Place {
	return Place{StartedAt: s.StartedAt, Key: s.Key}
}

// Page is a stretch of history.
type Page struct {
	After       *Place // nil for the first page
	Limit       int
	OldestFirst bool
}

// Entry is a row of history.
type Entry struct {
	Sandbox
	Usage
}

// History returns a page of sandboxes, and the cursor of the next if there is one. It reads the query's limit, cursor and order.
func (s *Service) History(ctx context.Context, caller account.Caller, query Query) (entries []Entry, next string, err error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return nil, "", err
	}
	page, err := parsePage(query)
	if err != nil {
		return nil, "", err
	}
	entries, after, err := s.page(ctx, selection, page)
	if after != nil {
		next = domain.Cursor{UnixMilli: after.StartedAt.UnixMilli(), Keys: []string{after.Provider, after.ID}}.String()
	}
	return entries, next, err
}

// EachEntry visits the query's whole history, newest first. It reads a page at a time, so a slow visit holds nothing up.
func (s *Service) EachEntry(ctx context.Context, caller account.Caller, query Query, visit func(Entry) error) error {
	selection, err := s.selection(caller, query)
	if err != nil {
		return err
	}
	for page := (Page{Limit: domain.MaxLimit}); ; {
		entries, after, err := s.page(ctx, selection, page)
		for i := 0; err == nil && i < len(entries); i++ {
			err = visit(entries[i])
		}
		page.After = after
		if err != nil || after == nil {
			return err
		}
	}
}

func (s *Service) page(ctx context.Context, selection Selection, page Page) (entries []Entry, after *Place, err error) {
	limit := page.Limit
	page.Limit++ // one more tells whether another page follows
	sandboxes, err := s.store.History(ctx, selection, page)
	if len(sandboxes) > limit {
		sandboxes, after = sandboxes[:limit], new(sandboxes[limit-1].Place())
	}
	entries = make([]Entry, len(sandboxes))
	for i, sandbox := range sandboxes {
		entries[i] = Entry{Sandbox: sandbox, Usage: sandbox.UsageAt(selection.Now)}
	}
	return entries, after, err
}

func parsePage(query Query) (page Page, err error) {
	if page.Limit, err = domain.ParseLimit(query.Params.Get("limit")); err != nil {
		return page, err
	}
	cursor, err := domain.ParseCursor(query.Params.Get("cursor"), 2)
	if err != nil {
		return page, err
	}
	if cursor != nil {
		page.After = &Place{StartedAt: time.UnixMilli(cursor.UnixMilli), Key: Key{Provider: cursor.Keys[0], ID: cursor.Keys[1]}}
	}
	var problems domain.FieldErrors
	if order := query.Params.Get("order"); order != "" {
		page.OldestFirst = domain.ParseEnum("order", order, []string{"newest", "oldest"}, &problems) == "oldest"
	}
	return page, problems.Err()
}
