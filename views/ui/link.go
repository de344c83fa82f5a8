package ui

import (
	"maps"
	"net/url"
	"slices"
)

// Link is a page's address. Range, filters and level all live there, so most links are the current one, changed a little.
type Link struct {
	Path  string
	Query url.Values
}

// At returns the same query on another path.
func (l Link) At(path string) Link {
	return Link{Path: path, Query: l.Query}
}

// With sets parameters from names and values, in pairs, and goes back to the first page. An empty value removes one.
func (l Link) With(pairs ...string) Link {
	query := url.Values{}
	maps.Copy(query, l.Query)
	query.Del("cursor")
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
		if pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return Link{Path: l.Path, Query: query}
}

// Set is With for one parameter whose value may be empty.
func (l Link) Set(name, value string) Link {
	link := l.With()
	link.Query.Set(name, value)
	return link
}

// Only keeps the named parameters and drops the rest.
func (l Link) Only(names ...string) Link {
	query := maps.Clone(l.Query)
	maps.DeleteFunc(query, func(name string, _ []string) bool { return !slices.Contains(names, name) })
	return Link{Path: l.Path, Query: query}
}

func (l Link) String() string {
	return (&url.URL{Path: l.Path, RawQuery: l.Query.Encode()}).String()
}
