package sandboxstore

import (
	"slices"
	"strings"
	"unicode"

	"autopilot/db"
	"autopilot/domain"
)

// fragment is a piece of SQL with its arguments, so that pieces can be put together without miscounting them.
type fragment struct {
	text string
	args []any
}

func sql(text string, args ...any) fragment {
	return fragment{text: text, args: args}
}

// then returns f followed by more SQL.
func (f fragment) then(text string, args ...any) fragment {
	return fragment{text: f.text + " " + text, args: slices.Concat(f.args, args)}
}

func (f fragment) plus(other fragment) fragment {
	return f.then(other.text, other.args...)
}

func unionAll(selects []fragment) fragment {
	union := selects[0]
	for _, next := range selects[1:] {
		union = union.then("UNION ALL").plus(next)
	}
	return union
}

// columnsOf selects a row struct's columns from the table that is called r.
func columnsOf[R any]() string {
	return "r." + strings.Join(db.ColumnNames[R](), ", r.")
}

// sumsOf selects the sum of each column under the column's own name. The cast is for PostgreSQL, whose sums are decimals.
func sumsOf(columns ...string) string {
	return strings.Join(domain.Map(columns, func(column string) string {
		return "CAST(COALESCE(SUM(" + column + "), 0) AS BIGINT) AS " + column
	}), ", ")
}

// containing is the condition that a column holds some text. Like LOWER in both databases, it ignores the case of ASCII letters only.
func containing(column, text string) fragment {
	return sql(`LOWER(`+column+`) LIKE ? ESCAPE '\'`, db.LikeContaining(lowerASCII(text)))
}

// contains is containing, for text that is in memory.
func contains(whole, text string) bool {
	return text == "" || strings.Contains(lowerASCII(whole), lowerASCII(text))
}

func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, text)
}
