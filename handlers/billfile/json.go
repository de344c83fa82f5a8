package billfile

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"autopilot/domain"
)

var (
	errBadJSON    = errors.New("is not a whole JSON object; the file may be cut off")
	errOtherKeys  = errors.New("lacks the keys of a bill, such as Modal's object_id, interval_start and cost")
	errAfterArray = errors.New("comes after the end of the JSON array")
)

// readJSON reads an array of objects. Each is a row, and its keys are the columns.
func (r *reader) readJSON(text *bufio.Reader, _ []byte) error {
	r.notation.prefersPoint = true
	decoder := json.NewDecoder(text)
	if _, err := decoder.Token(); err != nil {
		return rowError(1, errBadJSON)
	}

	var keys []string
	var matched columns
	number := 1
	for ; decoder.More(); number++ {
		var object map[string]json.RawMessage
		err := decoder.Decode(&object)
		if err != nil {
			return rowError(number, errBadJSON)
		}
		if next := slices.Sorted(maps.Keys(object)); !slices.Equal(next, keys) {
			keys = next
			if matched, err = matchColumns(keys); err != nil {
				return rowError(number, err)
			}
		}
		if matched.layout == nil || r.layout != nil && r.layout != matched.layout {
			return rowError(number, errOtherKeys)
		}

		r.layout = matched.layout
		record := domain.Map(keys, func(key string) string { return textOf(object[key]) })
		if err := r.accept(matched.pick(number, record)); err != nil {
			return err
		}
	}

	if _, err := decoder.Token(); err != nil {
		return rowError(number, errBadJSON)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return rowError(number, errAfterArray)
	}
	return nil
}

// textOf returns a string's content, nothing for null, and any other value as it is written, so that a number stays exact.
func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
