package sandboxstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// tagRow pairs a tag with a sandbox. In sandbox_tags, a shared tag has none.
type tagRow struct {
	OrgID     string        `db:"org_id"`
	Key       string        `db:"tag_key"`
	Value     string        `db:"tag_value"`
	StartedAt db.UnixMillis `db:"started_at"`
	Provider  *string       `db:"provider"`
	SandboxID *string       `db:"sandbox_id"`
}

var (
	tagsTable       = db.NewTable[tagRow]("sandbox_tags", "org_id", "tag_key", "tag_value")
	tagMembersTable = db.NewTable[tagRow]("sandbox_tag_members")
)

// indexTags files the tags of added sandboxes, and marks those that are unique.
// Where one shares a tag that was unique, the tag's first sandbox changes too, and joins changed.
func (tx *orgTx) indexTags(ctx context.Context, added []*record, changed map[sandbox.Key]*record) error {
	carriers := map[sandbox.Tag][]*record{}
	for _, r := range added {
		for _, tag := range r.Tags {
			carriers[tag] = append(carriers[tag], r)
		}
	}
	shared, uniqueOn, err := tx.knownTags(ctx, carriers)
	if err != nil {
		return err
	}
	if err := tx.includeFirstCarriers(ctx, uniqueOn, changed); err != nil {
		return err
	}

	var tagRows, memberRows []tagRow
	for tag, records := range carriers {
		if key, wasUnique := uniqueOn[tag]; wasUnique {
			first := changed[key]
			first.unique &^= 1 << slices.Index(first.Tags, tag)
			records = append(records, first)
		}
		if only := records[0]; len(records) == 1 && !shared[tag] {
			only.unique |= 1 << slices.Index(only.Tags, tag)
			tagRows = append(tagRows, tx.tagRow(tag, only))
			continue
		}
		if !shared[tag] {
			tagRows = append(tagRows, tagRow{OrgID: tx.orgID, Key: tag.Key, Value: tag.Value})
		}
		for _, r := range records {
			memberRows = append(memberRows, tx.tagRow(tag, r))
		}
	}
	if err := tagsTable.Upsert(ctx, tx.Tx, tagRows...); err != nil {
		return err
	}
	return tagMembersTable.Insert(ctx, tx.Tx, memberRows...)
}

func (tx *orgTx) tagRow(tag sandbox.Tag, r *record) tagRow {
	return tagRow{OrgID: tx.orgID, Key: tag.Key, Value: tag.Value, StartedAt: db.UnixMillis(r.StartedAt), Provider: &r.Provider, SandboxID: &r.ID}
}

// knownTags returns which of the tags are shared already, and the sandbox of each that is unique.
func (tx *orgTx) knownTags(ctx context.Context, tags map[sandbox.Tag][]*record) (shared map[sandbox.Tag]bool, uniqueOn map[sandbox.Tag]sandbox.Key, err error) {
	valuesByKey := map[string][]string{}
	for tag := range tags {
		valuesByKey[tag.Key] = append(valuesByKey[tag.Key], tag.Value)
	}
	shared = map[sandbox.Tag]bool{}
	uniqueOn = map[sandbox.Tag]sandbox.Key{}
	for key, values := range valuesByKey {
		rows, err := db.SelectIn[tagRow](ctx, tx, "look up tags", values,
			`SELECT tag_value, provider, sandbox_id FROM sandbox_tags WHERE org_id = ? AND tag_key = ? AND tag_value IN`, tx.orgID, key)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			tag := sandbox.Tag{Key: key, Value: row.Value}
			shared[tag] = row.SandboxID == nil
			if row.SandboxID != nil {
				uniqueOn[tag] = sandbox.Key{Provider: *row.Provider, ID: *row.SandboxID}
			}
		}
	}
	return shared, uniqueOn, nil
}

// includeFirstCarriers makes sure that the sandboxes of formerly unique tags are among changed.
func (tx *orgTx) includeFirstCarriers(ctx context.Context, uniqueOn map[sandbox.Tag]sandbox.Key, changed map[sandbox.Key]*record) error {
	var missing []sandbox.Key
	for _, key := range uniqueOn {
		if changed[key] == nil {
			missing = append(missing, key)
		}
	}
	_, err := tx.Sandboxes(ctx, missing)
	for _, key := range missing {
		changed[key] = new(tx.stored[key])
	}
	return err
}
