package ui

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"autopilot/domain"
)

// A Listing's parameters are its name with these endings.
const (
	searchSuffix = "_search"
	sortSuffix   = "_sort"
	pageSuffix   = "_page"
)

// Listing is a list that is already in memory, and is shown a page at a time. Its search, order and page are in the address
// under its name, so that one page can hold several.
type Listing struct {
	Name     string
	Noun     string // what it lists, in the plural
	Here     Link
	PageSize int
	Orders   []Option // what it can be sorted by, if anything; the first has no value
}

// Paging says which of a listing's rows are shown.
type Paging struct {
	page     int // from 1
	from, to int // as for a slice
	total    int
}

func (l Listing) search() string {
	return strings.TrimSpace(l.Here.Query.Get(l.Name + searchSuffix))
}

// Order returns the value of the chosen order, or "" if the address names none of the Orders.
func (l Listing) Order() string {
	order := domain.Normalize(l.Here.Query.Get(l.Name + sortSuffix))
	if slices.ContainsFunc(l.Orders, func(o Option) bool { return o.Value == order }) {
		return order
	}
	return ""
}

// SortedBy returns the address of the first page in an order.
func (l Listing) SortedBy(order string) Link {
	return l.Here.With(l.Name+sortSuffix, order, l.Name+pageSuffix, "")
}

func (l Listing) atPage(page int) Link {
	return l.Here.With(l.Name+pageSuffix, strconv.Itoa(page))
}

func (l Listing) withoutSearch() Link {
	return l.Here.With(l.Name+searchSuffix, "", l.Name+pageSuffix, "")
}

// WithoutListings drops the search and the page of every Listing, which would hide the rows of another subject.
func (l Link) WithoutListings() Link {
	link := l.With()
	maps.DeleteFunc(link.Query, func(name string, _ []string) bool {
		return strings.HasSuffix(name, searchSuffix) || strings.HasSuffix(name, pageSuffix)
	})
	return link
}

// Matching returns the rows whose text has every word of the listing's search, in any case.
func Matching[Row any](l Listing, rows []Row, textOf func(Row) string) []Row {
	words := strings.Fields(domain.Normalize(l.search()))
	if len(words) == 0 {
		return rows
	}

	var matching []Row
	for _, row := range rows {
		text := domain.Normalize(textOf(row))
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			matching = append(matching, row)
		}
	}
	return matching
}

// PageOf returns the page of rows that the address asks for, or the nearest that there is.
func PageOf[Row any](l Listing, rows []Row) ([]Row, Paging) {
	wanted, _ := strconv.Atoi(strings.TrimSpace(l.Here.Query.Get(l.Name + pageSuffix))) // anything else is the first page
	lastPage := (len(rows) + l.PageSize - 1) / l.PageSize
	page := max(min(wanted, lastPage), 1)
	paging := Paging{page: page, from: (page - 1) * l.PageSize, to: min(page*l.PageSize, len(rows)), total: len(rows)}
	return rows[paging.from:paging.to], paging
}
