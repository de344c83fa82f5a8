package domain_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"autopilot/domain"
)

type Named struct {
	Name string `json:"name"`
}

type document struct {
	Named
	Items  []Named           `json:"items"`
	ByKey  map[string]*Named `json:"by_key"`
	Raw    json.RawMessage   `json:"raw"`
	At     time.Time         `json:"at"`
	Hidden string            `json:"-"`
}

func TestStrictJSONNamesTheFirstBadField(t *testing.T) {
	const unknown = ": is not a known field; check its spelling"
	for input, want := range map[string]string{
		`{"nmae":"a"}`:                         "nmae" + unknown,
		`{"NAME":"a","first":null,"second":1}`: "first" + unknown,
		`{"Hidden":"a"}`:                       "Hidden" + unknown,
		`{"items":[{"name":"a"},{"size":1}]}`:  "size" + unknown,
		`{"by_key":{"any":{"deep":{"er":1}}}}`: "deep" + unknown,
		`{"raw":{"free":1},"extra":[]}`:        "extra" + unknown,
		`{"a\u0000b":1}`:                       `a\x00b` + unknown,
		`{"":1}`:                               unknown,
		`{"extra":1,"name":1}`:                 "extra" + unknown,
		`{"name":1,"extra":1}`:                 "name: must be a string (got number)",
		`[]`:                                   "Expected a JSON object.",
	} {
		assert.EqualError(t, domain.DecodeStrictJSON([]byte(input), &document{}), want, input)
	}
}

func TestStrictJSONDoesNotCallABadValueAnUnknownField(t *testing.T) {
	assert.ErrorContains(t, domain.DecodeStrictJSON([]byte(`{"at":"noon"}`), &document{}), "A value cannot be read")
	assert.NoError(t, domain.DecodeStrictJSON([]byte(`{"Name":"a","raw":{"free":1},"by_key":{"any":null}}`), &document{}))
}
