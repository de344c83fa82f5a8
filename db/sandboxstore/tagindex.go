package sandboxstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

var replaceTags = "ON CONFLICT (org_id, tag_key, tag_value) DO UPDATE SET " + db.Replacing("started_at, provider, sandbox_id")

// indexTags files the tags of added sandboxes, and marks those that are lone.
// Where one shares a tag that was lone, the tag's first sandbox changes too, and joins changed.
func (l *ledger) indexTags(ctx context.Context, added []*record, changed map[sandbox.Key]*record) error {
	carriers := map[sandbox.Tag][]*record{}
	for _, r := range added {
		for _, tag := range r.Tags {
			carriers[tag] = append(carriers[tag], r)
		}
	}
	shared, loneOn, err := l.knownTags(ctx, carriers)
	if err != nil {
		return err
	}
	if err := l.takeUp(ctx, loneOn, changed); err != nil {
		return err
	}

	var tagRows, memberRows [][]any
	for tag, records := range carriers {
		if key, wasLone := loneOn[tag]; wasLone {
			first := changed[key]
			first.lone &^= 1 << slices.Index(first.Tags, tag)
			records = append(records, first)
		}
		if only := records[0]; len(records) == 1 && !shared[tag] {
			only.lone |= 1 << slices.Index(only.Tags, tag)
			tagRows = append(tagRows, l.tagRow(tag, only))
			continue
		}
		if !shared[tag] {
			tagRows = append(tagRows, []any{l.orgID, tag.Key, tag.Value, nil, nil, nil})
		}
		for _, r := range records {
			memberRows = append(memberRows, l.tagRow(tag, r))
		}
	}
	const columns = " (org_id, tag_key, tag_value, started_at, provider, sandbox_id)"
	if err := l.tx.InsertRows(ctx, "INSERT INTO sandbox_tags"+columns, replaceTags, tagRows); err != nil {
		return err
	}
	return l.tx.InsertRows(ctx, "INSERT INTO sandbox_tag_members"+columns, "", memberRows)
}

func (l *ledger) tagRow(tag sandbox.Tag, r *record) []any {
	return []any{l.orgID, tag.Key, tag.Value, r.StartedAt.UnixMilli(), r.Provider, r.ID}
}

// knownTags returns which of the tags are shared already, and the sandbox of each that is lone.
func (l *ledger) knownTags(ctx context.Context, tags map[sandbox.Tag][]*record) (shared map[sandbox.Tag]bool, loneOn map[sandbox.Tag]sandbox.Key, err error) {
	valuesByKey := map[string][]string{}
	for tag := range tags {
		valuesByKey[tag.Key] = append(valuesByKey[tag.Key], tag.Value)
	}
	shared = map[sandbox.Tag]bool{}
	loneOn = map[sandbox.Tag]sandbox.Key{}
	for key, values := range valuesByKey {
		err := l.tx.EachIn(ctx, func(rows *sqlx.Rows) error {
			tag := sandbox.Tag{Key: key}
			var provider, id sql.NullString
			err := rows.Scan(&tag.Value, &provider, &id)
			shared[tag] = !id.Valid
			if id.Valid {
				loneOn[tag] = sandbox.Key{Provider: provider.String, ID: id.String}
			}
			return err
		}, values, `SELECT tag_value, provider, sandbox_id FROM sandbox_tags WHERE org_id = ? AND tag_key = ? AND tag_value IN`, l.orgID, key)
		if err != nil {
			return nil, nil, err
		}
	}
	return shared, loneOn, nil
}

// takeUp makes sure that the sandboxes of formerly lone tags are among changed.
func (l *ledger) takeUp(ctx context.Context, loneOn map[sandbox.Tag]sandbox.Key, changed map[sandbox.Key]*record) error {
	var missing []sandbox.Key
	for _, key := range loneOn {
		if changed[key] == nil {
			missing = append(missing, key)
		}
	}
	_, err := l.Sandboxes(ctx, missing)
	for _, key := range missing {
		changed[key] = new(l.stored[key])
	}
	return err
}
