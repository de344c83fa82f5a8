package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
)

// readJSON reads the body as JSON, whatever its Content-Type, and ignores unknown fields.
func readJSON(c echo.Context, into any) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	return explainJSON(json.Unmarshal(body, into))
}

// readStrictJSON is readJSON for settings, where a misspelt field must not be lost in silence.
func readStrictJSON(c echo.Context, into any) error {
	var value json.RawMessage
	if err := readJSON(c, &value); err != nil {
		return err
	}
	if value[0] != '{' {
		return errNotAnObject
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	return explainJSON(decoder.Decode(into))
}

// readBody returns the body without the byte order mark that Windows tools save.
func readBody(c echo.Context) ([]byte, error) {
	body, err := io.ReadAll(c.Request().Body)
	return bytes.TrimPrefix(body, []byte("\uFEFF")), err
}

var errNotAnObject = domain.Errorf(domain.CodeInvalid, "The body must be a JSON object.")

// explainJSON says what encoding/json found in a caller's terms, without Go's type names.
func explainJSON(err error) error {
	if domain.CodeOf(err) != domain.CodeInternal {
		return err
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return errNotAnObject
		}
		return domain.Invalid(e.Field, "must be %s (got %s)", describeType(e.Type), e.Value)
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return domain.Errorf(domain.CodeInvalid, "The body must be JSON, but at byte %d: %v.", e.Offset, e)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return domain.Invalid(domain.Clip(strings.Trim(name, `"`), 100), "is not a field of this call; check its spelling")
	}
	return domain.Errorf(domain.CodeInvalid, "The body has a value that cannot be read: %s", domain.Clip(err.Error(), 300))
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}
