package pricing

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"autopilot/domain"
)

const bookVersion = 1

// Book is a set of prices, in the shape that is imported and exported. A Book in use is never changed.
type Book struct {
	Version          int               `json:"version"`
	SandboxProviders []SandboxProvider `json:"sandbox_providers,omitempty"`
	CurrentImages    []string          `json:"current_images,omitempty"`
	RunnerProviders  []RunnerProvider  `json:"runner_providers,omitempty"`
}

//go:embed books/*.json
var books embed.FS

// Embedded returns the prices that this release ships with.
var Embedded = sync.OnceValue(func() *Book {
	book := &Book{}
	for _, name := range []string{"books/sandbox-prices.json", "books/runner-prices.json"} {
		file, err := books.ReadFile(name)
		if err == nil {
			err = json.Unmarshal(file, book)
		}
		if err != nil {
			panic(err) // a test reads both
		}
	}
	return book
})

// Sandbox returns the entry with a normalized name, or the zero entry, which prices nothing.
func (b *Book) Sandbox(name string) SandboxProvider {
	return find(b.SandboxProviders, name)
}

// Runners returns the entry with a normalized name, or the zero entry.
func (b *Book) Runners(name string) RunnerProvider {
	return find(b.RunnerProviders, name)
}

type bookEntry interface {
	listing() Listing
}

func (l Listing) listing() Listing { return l }

func indexOf[E bookEntry](entries []E, name string) int {
	for i := range entries {
		if entries[i].listing().Name == name {
			return i
		}
	}
	return -1
}

func find[E bookEntry](entries []E, name string) (entry E) {
	if i := indexOf(entries, name); i >= 0 {
		return entries[i]
	}
	return entry
}

// replace returns a copy of entries in which entry replaces the one of the same name, or is appended.
func replace[E bookEntry](entries []E, entry E) []E {
	entries = slices.Clone(entries)
	if i := indexOf(entries, entry.listing().Name); i >= 0 {
		entries[i] = entry
		return entries
	}
	return append(entries, entry)
}

// ParseBook reads a price file. Its error names each provider and field that is wrong.
func ParseBook(data []byte, today time.Time) (*Book, error) {
	var file struct {
		Version          int               `json:"version"`
		SandboxProviders []json.RawMessage `json:"sandbox_providers"`
		CurrentImages    []string          `json:"current_images"`
		RunnerProviders  []json.RawMessage `json:"runner_providers"`
	}
	if err := domain.DecodeStrictJSON(data, &file); err != nil {
		return nil, err
	}
	if file.Version != bookVersion {
		return nil, domain.Invalid("version", "must be %d", bookVersion)
	}
	var problems domain.FieldErrors
	book := &Book{
		Version:          bookVersion,
		SandboxProviders: parseEntries("sandbox_providers", file.SandboxProviders, (*SandboxProvider).Check, today, &problems),
		RunnerProviders:  parseEntries("runner_providers", file.RunnerProviders, (*RunnerProvider).Check, today, &problems),
	}
	for _, image := range file.CurrentImages {
		book.CurrentImages = append(book.CurrentImages, domain.Normalize(domain.Truncate(image, MaxNameBytes)))
	}
	if len(file.SandboxProviders)+len(file.RunnerProviders)+len(file.CurrentImages) == 0 {
		problems.Add("sandbox_providers", "the file lists no provider here or in runner_providers")
	}
	return book, problems.Err()
}

func parseEntries[E bookEntry](
	field string,
	items []json.RawMessage,
	check func(*E, time.Time, *domain.FieldErrors),
	today time.Time,
	all *domain.FieldErrors,
) []E {
	entries := make([]E, len(items))
	for i, item := range items {
		err := domain.DecodeStrictJSON(item, &entries[i])
		problems := domain.FieldErrorsOf(err)
		if err == nil {
			check(&entries[i], today, &problems)
		} else if problems == nil {
			problems.Add("entry", "must be an object")
		}

		name := entries[i].listing().Name
		if name == "" {
			name = fmt.Sprintf("%s[%d]", field, i)
		} else if indexOf(entries, name) < i {
			problems.Add("name", "is listed twice")
		}
		for _, problem := range problems {
			all.Add(name+": "+problem.Field, "%s", problem.Message)
		}
	}
	return entries
}
