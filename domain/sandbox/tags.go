package sandbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"autopilot/domain"
)

const (
	maxTags          = 20
	maxTagKeyBytes   = 64
	maxTagValueBytes = 256
)

// Tag is one entry of a sandbox's metadata.
type Tag struct {
	Key   string
	Value string
}

// Compare orders tags by key, then value.
func (t Tag) Compare(other Tag) int {
	return cmp.Or(strings.Compare(t.Key, other.Key), strings.Compare(t.Value, other.Value))
}

// Tags are sorted, and no two have one key.
type Tags []Tag

// TagsOf is the inverse of Map.
func TagsOf(values map[string]string) Tags {
	tags := make(Tags, 0, len(values))
	for key, value := range values {
		tags = append(tags, Tag{Key: key, Value: value})
	}
	slices.SortFunc(tags, Tag.Compare)
	return tags
}

// Map returns the tags by key. It is never nil.
func (t Tags) Map() map[string]string {
	values := make(map[string]string, len(t))
	for _, tag := range t {
		values[tag.Key] = tag.Value
	}
	return values
}

// parseTags keeps what it can of metadata. warning says what it could not, if anything.
func parseTags(metadata json.RawMessage) (tags Tags, warning string) {
	isObject := domain.EachMember(metadata, func(key string, raw json.RawMessage) bool {
		key = strings.ReplaceAll(key, "\x00", "")
		value, ok := tagValue(raw)
		switch {
		case key == "" || len(key) > maxTagKeyBytes:
			warning = "a tag was dropped: its key must be 1 to 64 bytes"
			return true
		case !ok:
			warning = "the tag " + key + " was dropped: its value must be a string, a number or a boolean"
			return true
		case len(value) > maxTagValueBytes:
			warning = "the tag " + key + " was cut to 256 bytes"
		}
		tag := Tag{Key: key, Value: domain.Truncate(value, maxTagValueBytes)}
		if at, repeated := slices.BinarySearchFunc(tags, key, func(t Tag, key string) int { return strings.Compare(t.Key, key) }); repeated {
			tags[at] = tag
		} else if tags = slices.Insert(tags, at, tag); len(tags) > maxTags {
			tags = tags[:maxTags]
			warning = "only the first 20 tags, in sorted order, were kept"
		}
		return true
	})
	if !isObject {
		return nil, "was dropped: it must be an object"
	}
	return tags, warning
}

func tagValue(raw json.RawMessage) (value string, ok bool) {
	switch raw[0] {
	case '"':
		return jsonString(raw)
	case '{', '[', 'n':
		return "", false
	default:
		return string(raw), true // as written, so that a long id loses no digit
	}
}
