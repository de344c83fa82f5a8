package handlers

import (
	"io"

	"github.com/labstack/echo/v4"

	"autopilot/handlers/auth"
)

// uncountedBodyBytes of each body are not counted. That is more than the largest real call for a sandbox's route.
const uncountedBodyBytes = 16 << 10

// countedBody charges a body's bytes to a bulkhead as they arrive.
// Charging by Content-Length would let a client reserve the whole budget and send nothing.
type countedBody struct {
	io.ReadCloser
	request echo.Context
	slot    *slot
	cancel  func(cause error)
	read    int64
}

func (b *countedBody) Read(buffer []byte) (int, error) {
	if !auth.HasCaller(b.request) {
		b.slot.allowEviction()
	}
	n, err := b.ReadCloser.Read(buffer)
	b.read += int64(n)

	hasRoom := b.read <= uncountedBodyBytes || b.slot.grow(b.read-uncountedBodyBytes)
	hasEnded := err != nil
	if !hasRoom || hasEnded && !b.slot.forbidEviction() {
		b.cancel(errBusy) // so that no handler can go on with part of a body
		return 0, errBusy
	}
	return n, err
}
