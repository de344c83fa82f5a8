package db

import (
	"context"
	"errors"
	"slices"
)

type copiedTable struct {
	name    string
	columns []string
	parents []string // the other tables that it refers to
}

func (t copiedTable) selectAll() string {
	return "SELECT " + quoted(t.columns...) + " FROM " + quoted(t.name)
}

// listTables returns the product's tables in a SQLite database, each after those that it refers to.
func listTables(ctx context.Context, tx Tx) ([]copiedTable, error) {
	names, err := Select[string](ctx, tx, "list tables",
		`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> ?`, versionTable)
	if err != nil {
		return nil, err
	}
	tables := make([]copiedTable, len(names))
	for i, name := range names {
		tables[i].name = name
		tables[i].columns, err = Select[string](ctx, tx, "list columns", `SELECT name FROM pragma_table_info(?)`, name)
		if err != nil {
			return nil, err
		}
		tables[i].parents, err = Select[string](ctx, tx, "list foreign keys",
			`SELECT "table" FROM pragma_foreign_key_list(?) WHERE "table" <> ?`, name, name)
		if err != nil {
			return nil, err
		}
	}
	return parentsFirst(tables)
}

func parentsFirst(waiting []copiedTable) (ordered []copiedTable, err error) {
	isFree := func(t copiedTable) bool {
		return !slices.ContainsFunc(waiting, func(other copiedTable) bool { return slices.Contains(t.parents, other.name) })
	}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, isFree)
		if i < 0 {
			return nil, errors.New("the tables refer to each other in a circle")
		}
		ordered = append(ordered, waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
	return ordered, nil
}
