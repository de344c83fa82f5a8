package sandbox

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"autopilot/domain"
)

const maxTags = 20

// The limits of one tag.
const (
	MaxTagKeyBytes   = 64
	MaxTagValueBytes = 256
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
	tags := slices.Grow(Tags(nil), len(values))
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

// Value returns the value of a key, and whether there is one.
func (t Tags) Value(key string) (value string, found bool) {
	at, found := t.search(key)
	if !found {
		return "", false
	}
	return t[at].Value, true
}

// with returns t and those of others whose keys it lacks, for as long as there is room.
func (t Tags) with(others Tags) Tags {
	if len(t) == 0 {
		return others
	}
	for _, tag := range others {
		if at, found := t.search(tag.Key); !found && len(t) < maxTags {
			t = slices.Insert(slices.Clip(t), at, tag) // Clip makes it copy, since t belongs to an event
		}
	}
	return t
}

func (t Tags) search(key string) (at int, found bool) {
	return slices.BinarySearchFunc(t, key, func(tag Tag, key string) int { return strings.Compare(tag.Key, key) })
}

// ParseTags keeps what it can of a JSON object of metadata. warnings say what it could not keep.
func ParseTags(metadata json.RawMessage) (tags Tags, warnings []string) {
	warn := func(message string) {
		if len(warnings) < maxTags && !slices.Contains(warnings, message) {
			warnings = append(warnings, message)
		}
	}
	isObject := domain.EachMember(metadata, func(key string, raw json.RawMessage) bool {
		key = strings.ReplaceAll(key, "\x00", "")
		value, isScalar := scalarText(raw)
		switch {
		case key == "" || len(key) > MaxTagKeyBytes:
			warn("a tag was dropped: its key must be 1 to 64 bytes")
			return true
		case !isScalar:
			warn("the tag " + key + " was dropped: its value must be a string, a number or a boolean")
			return true
		case len(value) > MaxTagValueBytes:
			warn("the tag " + key + " was cut to 256 bytes")
		}

		tag := Tag{Key: key, Value: domain.Truncate(value, MaxTagValueBytes)}
		if at, repeated := tags.search(key); repeated {
			tags[at] = tag
		} else {
			tags = slices.Insert(tags, at, tag)
		}
		if len(tags) > maxTags {
			tags = tags[:maxTags]
			warn("only the first 20 tags, in sorted order, were kept")
		}
		return true
	})
	if !isObject {
		return nil, []string{"was dropped: it must be an object"}
	}
	return tags, warnings
}
