package auditlog

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// batchSize is the most entries that are read at once when a search or an export needs more than a page.
const batchSize = 1000

// Wording gives the words that people see, so that a search finds those as well as what is stored.
type Wording interface {
	// Text returns every word that is shown of an entry's subject and changes.
	Text(entry Entry) string
	// SignInEvents returns the words for each event of a sign-in. Nothing else in one may differ from what is stored.
	SignInEvents() map[string]string
}

// Page is a part of the log, newest first.
type Page struct {
	Entries []Entry
	Next    string // the cursor of the next page, or empty on the last
}

// Search returns up to limit entries that match a request, from a cursor or else from the newest.
func (s *Service) Search(ctx context.Context, caller account.Caller, request Request, wording Wording, cursor string, limit int) (Page, error) {
	query, err := prepare(caller, request, wording)
	if err != nil {
		return Page{}, err
	}
	start, err := domain.ParseCursor(cursor, 1)
	if err != nil {
		return Page{}, err
	}
	if start != nil && (query.Before == nil || start.UnixMilli < query.Before.UnixMilli) {
		query.Before = &Position{UnixMilli: start.UnixMilli, ID: start.Keys[0]}
	}

	// One entry more than the page holds shows that there is another page.
	var page Page
	for entry, err := range s.matching(ctx, caller.Org.ID, query, limit+1) {
		if err != nil {
			return Page{}, err
		}
		if len(page.Entries) == limit {
			last := page.Entries[limit-1]
			page.Next = domain.Cursor{UnixMilli: last.At.UnixMilli(), Keys: []string{last.ID}}.String()
			break
		}
		page.Entries = append(page.Entries, entry)
	}
	return page, nil
}

// Each visits every entry that matches a request, newest first. It holds no connection while visit runs.
func (s *Service) Each(ctx context.Context, caller account.Caller, request Request, wording Wording, visit func(Entry) error) error {
	query, err := prepare(caller, request, wording)
	if err != nil {
		return err
	}
	for entry, err := range s.matching(ctx, caller.Org.ID, query, batchSize) {
		if err == nil {
			err = visit(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func prepare(caller account.Caller, request Request, wording Wording) (search, error) {
	if err := caller.Require(account.ScopeAuditRead); err != nil {
		return search{}, err
	}
	return request.parse(caller.Org.Zone, wording)
}

// matching yields the entries of a search, newest first. It reads firstBatch of them at first, and more as they are wanted.
func (s *Service) matching(ctx context.Context, orgID string, query search, firstBatch int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for size := firstBatch; ; size = min(2*size, batchSize) {
			entries, err := s.store.Entries(ctx, orgID, query.Filter, size)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range entries {
				if query.isBy(entry.By) && query.hasTerms(entry) && !yield(entry, nil) {
					return
				}
			}
			if len(entries) < size {
				return
			}
			query.Before = entries[size-1].position()
		}
	}
}

// isBy takes any part of a name, but an email only from its start: ann@example.com is not joann@example.com.
func (s search) isBy(name string) bool {
	name = strings.Join(strings.Fields(strings.ToLower(name)), " ")
	if strings.Index(s.Who, "@") > 0 {
		return strings.Contains(" "+name, " "+s.Who)
	}
	return strings.Contains(name, s.Who)
}

func (s search) hasTerms(entry Entry) bool {
	if len(s.terms) == 0 {
		return true
	}
	parts := []string{entry.By, entry.Subject, s.wording.Text(entry)}
	for _, change := range entry.Changes {
		parts = append(parts, change.Field, change.From, change.To)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == audit.Unset })

	text := strings.ToLower(strings.Join(parts, " "))
	return !slices.ContainsFunc(s.terms, func(term string) bool { return !strings.Contains(text, term) })
}

func (s search) signInTerm(text string) SignInTerm {
	term := SignInTerm{text}
	words := s.wording.SignInEvents()
	for _, event := range slices.Sorted(maps.Keys(words)) {
		if strings.Contains(strings.ToLower(words[event]), text) && !strings.Contains(event, text) {
			term = append(term, event)
		}
	}
	return term
}
