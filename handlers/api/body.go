package api

import (
	"bytes"
	"io"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
)

// readJSON reads the body as JSON, whatever its Content-Type, and ignores unknown fields.
func readJSON(c echo.Context, into any) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	return domain.DecodeJSON(body, into)
}

// readStrictJSON is readJSON for settings, where a misspelled field must not be silently ignored.
func readStrictJSON(c echo.Context, into any) error {
	body, err := readBody(c)
	if err != nil {
		return err
	}
	return domain.DecodeStrictJSON(body, into)
}

// readBody returns the body without the byte order mark that Windows tools save.
func readBody(c echo.Context) ([]byte, error) {
	body, err := io.ReadAll(c.Request().Body)
	return bytes.TrimPrefix(body, []byte("\uFEFF")), err
}
