package auditstore

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
)

// saveID is the id of a row's save. Both indexes have this expression, so it must be spelled as it is there.
const saveID = `substr(id, 1, 36)`

type entryRow struct {
	changeRow
	SaveID string `db:"save_id"`
}

// Entries returns the latest saves that pass a filter, newest first. It chooses the saves and then reads their changes, so the
// limit never cuts one short.
func (s *Store) Entries(ctx context.Context, orgID string, filter auditlog.Filter, limit int) ([]auditlog.Entry, error) {
	index := "changes_by_time"
	if len(filter.Areas) == 1 {
		index = "changes_by_area"
	}
	where := rowConditions(orgID, filter)
	having := termConditions(filter.SignInTerms)

	rows, err := db.Select[entryRow](ctx, s.db, "list audit entries", `
		SELECT save_id, `+changesTable.Columns()+` FROM (
			SELECT changed_at AS saved_at, `+saveID+` AS save_id FROM changes`+s.db.IndexedBy(index)+where.after("WHERE")+`
			GROUP BY changed_at, `+saveID+having.after("HAVING")+`
			ORDER BY changed_at DESC, `+saveID+` DESC LIMIT ?
		) AS saves CROSS JOIN changes`+s.db.IndexedBy("changes_by_time")+`
		WHERE org_id = ? AND changed_at = saved_at AND `+saveID+` = save_id
		ORDER BY saved_at DESC, save_id DESC, id`, slices.Concat(where.args, having.args, []any{limit, orgID})...)
	return groupBySave(rows), err
}

func groupBySave(rows []entryRow) (entries []auditlog.Entry) {
	for i, row := range rows {
		if i == 0 || row.SaveID != rows[i-1].SaveID {
			entries = append(entries, auditlog.Entry{ID: row.SaveID, Area: row.Area, At: row.At.Time(), By: row.By, Subject: row.Subject})
		}
		last := &entries[len(entries)-1]
		last.Changes = append(last.Changes, row.change())
	}
	return entries
}

// conditions must all hold.
type conditions struct {
	sql  []string
	args []any
}

func (c *conditions) add(sql string, args ...any) {
	c.sql = append(c.sql, sql)
	c.args = append(c.args, args...)
}

// after returns the clause that starts with keyword, or nothing if there are no conditions.
func (c *conditions) after(keyword string) string {
	if len(c.sql) == 0 {
		return ""
	}
	return " " + keyword + " " + strings.Join(c.sql, " AND ")
}

// rowConditions are those that hold for all of a save's rows or for none.
func rowConditions(orgID string, filter auditlog.Filter) (c conditions) {
	c.add(`org_id = ?`, orgID)
	if len(filter.Areas) > 0 {
		c.add(`area IN (`+db.Placeholders(len(filter.Areas))+`)`, domain.Map(filter.Areas, func(area audit.Area) any { return area })...)
	}
	if !filter.From.IsZero() {
		c.add(`changed_at >= ?`, filter.From.UnixMilli())
	}
	if before := filter.Before; before != nil {
		c.add(`changed_at <= ? AND (changed_at < ? OR `+saveID+` < ?)`, before.UnixMilli, before.UnixMilli, before.ID)
	}
	if prefix := filter.SubjectPrefix; prefix != "" {
		c.add(`substr(subject, 1, ?) = ?`, utf8.RuneCountInString(prefix), prefix)
	}
	if filter.Who != "" {
		c.add(`LOWER(changed_by) LIKE ? ESCAPE '\'`, likeInAnyCase(filter.Who))
	}
	return c
}

// termConditions pass a sign-in that has every term, and any other save.
func termConditions(terms []auditlog.SignInTerm) (c conditions) {
	// Both databases work out an aggregate once, however often it is named.
	const text = `STRING_AGG(LOWER(changed_by || ' ' || subject || ' ' || field || ' ' || from_value || ' ' || to_value), ' ')`
	for _, spellings := range terms {
		patterns := domain.Map(spellings, func(spelling string) any { return likeInAnyCase(spelling) })
		c.add(`(MAX(area) <> ?`+strings.Repeat(` OR `+text+` LIKE ? ESCAPE '\'`, len(patterns))+`)`, append([]any{audit.SignIns}, patterns...)...)
	}
	return c
}

// likeInAnyCase returns a pattern that matches whatever contains lowercase text, and a little more. LOWER knows only ASCII here,
// so any character may stand for a letter outside it. A space stands for any number of them.
func likeInAnyCase(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '%'
		case r > unicode.MaxASCII && unicode.SimpleFold(r) != r:
			return '_'
		default:
			return r
		}
	}, db.LikeContaining(text))
}
