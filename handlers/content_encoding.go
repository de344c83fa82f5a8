package handlers

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/handlers/api"
)

// plainEncodings leave a body as it is. UTF-8 is not a content coding, but some HTTP libraries send it as one.
var plainEncodings = []string{"", "identity", "utf-8", "utf8"}

var errCompressedWebhook = domain.Errorf(domain.CodeInvalid,
	"Content-Encoding: a webhook must not be compressed, because its signature is checked against the bytes that are sent.")

// inflateBody decompresses the body of an API request. It must come after limitBody, which then bounds the compressed bytes,
// and before limitConcurrency, which then counts the inflated ones.
func inflateBody(c echo.Context) error {
	request := c.Request()
	encodings := contentEncodings(request.Header)
	switch {
	case len(encodings) == 0, request.ContentLength == 0, !strings.HasPrefix(c.Path(), "/api/"):
		return nil
	case strings.HasPrefix(c.Path(), api.WebhookPath):
		// A webhook is also read before it is authenticated, so anyone could fill its bulkhead with a few kilobytes.
		return errCompressedWebhook
	case len(encodings) > 1, encodings[0] != "gzip" && encodings[0] != "x-gzip":
		sent := domain.Truncate(strings.Join(encodings, ", "), 100)
		return domain.Errorf(domain.CodeInvalid, "Content-Encoding: %q is not supported. Use gzip, or send the body uncompressed.", sent)
	}

	inflated := &gzipBody{source: &errorRecorder{ReadCloser: request.Body}}
	request.Body = http.MaxBytesReader(c.Response().Writer, inflated, bodyLimit(c))
	// The inflated length is unknown. The compressed one would let a large body pass for a small one.
	request.ContentLength = -1
	return nil
}

// contentEncodings lists the encodings that have to be undone.
func contentEncodings(header http.Header) []string {
	var encodings []string
	for _, value := range header.Values(echo.HeaderContentEncoding) {
		for name := range strings.SplitSeq(domain.Normalize(value), ",") {
			name = strings.TrimSpace(name)
			if !slices.Contains(plainEncodings, name) {
				encodings = append(encodings, name)
			}
		}
	}
	return encodings
}

// gzipBody reads nothing until it is read itself, so a request is authenticated before any of it is inflated.
type gzipBody struct {
	source *errorRecorder
	reader *gzip.Reader
}

func (b *gzipBody) Read(buffer []byte) (int, error) {
	if b.reader == nil {
		reader, err := gzip.NewReader(b.source)
		if err != nil {
			return 0, b.explain(err)
		}
		b.reader = reader
	}

	n, err := b.reader.Read(buffer)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, b.explain(err)
}

func (b *gzipBody) Close() error {
	return b.source.Close()
}

// explain tells a broken connection, which is worth a retry, from a bad stream that arrived whole, which is not.
func (b *gzipBody) explain(err error) error {
	switch {
	case b.source.err != nil:
		return b.source.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return domain.Errorf(domain.CodeInvalid, "The gzip body is cut off. Close the compressor before you send its output.")
	default:
		return domain.Errorf(domain.CodeInvalid, "The body is not valid gzip, though Content-Encoding says that it is (%v).", err)
	}
}

// errorRecorder remembers why a body could not be read to its end.
type errorRecorder struct {
	io.ReadCloser
	err error
}

func (r *errorRecorder) Read(buffer []byte) (int, error) {
	n, err := r.ReadCloser.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
