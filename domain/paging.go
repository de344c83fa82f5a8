package domain

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
)

// The sizes of a page of results.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

// ParseLimit reads a page size. Empty text gives DefaultLimit.
func ParseLimit(text string) (int, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return DefaultLimit, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > MaxLimit {
		return 0, Invalid("limit", "must be a whole number from 1 to %d", MaxLimit)
	}
	return limit, nil
}

// Cursor marks where the next page of a list starts: the last row's time, and the keys that break ties.
// Unlike an offset it costs the same on any page, and new rows do not shift it.
type Cursor struct {
	UnixMilli int64    `json:"t"`
	Keys      []string `json:"k"`
}

// String encodes the cursor for a URL.
func (c Cursor) String() string {
	raw, _ := json.Marshal(c) // a number and strings cannot fail
	return base64.RawURLEncoding.EncodeToString(raw)
}

// ErrBadCursor refuses a cursor that no page gave.
var ErrBadCursor = Invalid("cursor", "must be the next_cursor of an earlier page, unchanged")

// ParseCursor reads a cursor that has the given number of keys. Empty text gives nil: the first page.
func ParseCursor(text string, keys int) (*Cursor, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}

	var cursor Cursor
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err == nil {
		err = json.Unmarshal(raw, &cursor)
	}
	if err != nil || len(cursor.Keys) != keys || !IsValidText(strings.Join(cursor.Keys, "")) {
		return nil, ErrBadCursor
	}
	return &cursor, nil
}
