package handlers_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

const (
	eventsPath   = tenantPath + "/sandboxes/events"
	routePath    = tenantPath + "/sandboxes/route"
	maxBodyBytes = 8 << 20
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var compressed strings.Builder
	writer := gzip.NewWriter(&compressed)
	_, err := io.WriteString(writer, text)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return compressed.String()
}

func batchOfOne(id string) string {
	return fmt.Sprintf(`{"events": [{"type": "started", "provider": "e2b", "sandbox_id": %q, "at": "2024-01-01T00:00:00Z"}]}`, id)
}

// sending returns a client that declares an encoding. The OpenAPI validator cannot read a compressed body.
func sending(client *apptest.Client, encoding string) *apptest.Client {
	return client.WithoutRequestValidation().With("Content-Encoding", encoding)
}

func TestAGzipBodyIsInflated(t *testing.T) {
	key := apptest.New(t).Key()
	for _, encoding := range []string{"gzip", "GZip", "x-gzip", "identity, gzip"} {
		assert.EqualValues(t, 1, sending(key, encoding).Post(eventsPath, gzipped(t, batchOfOne(encoding))).Data()["accepted"], encoding)
	}
	for _, encoding := range []string{"identity", "UTF-8"} {
		assert.EqualValues(t, 1, sending(key, encoding).Post(eventsPath, batchOfOne(encoding)).Data()["accepted"], encoding)
	}

	compressing := sending(key, "gzip")
	batch := batchOfOne("two members")
	assert.EqualValues(t, 1, compressing.Post(eventsPath, gzipped(t, batch[:20])+gzipped(t, batch[20:])).Data()["accepted"])
	assert.Equal(t, "e2b", compressing.Post(routePath, gzipped(t, `{"providers": ["e2b"]}`)).Data()["provider"])
	assert.Equal(t, "Acme", compressing.Get(tenantPath).Data()["name"], "a request with no body")
}

func TestTheSizeLimitAppliesAfterInflating(t *testing.T) {
	key := sending(apptest.New(t).Key(), "gzip")
	largest := batchOfOne("a") + strings.Repeat(" ", maxBodyBytes-len(batchOfOne("a")))

	for _, path := range []string{eventsPath, routePath} {
		assert.Contains(t, key.Post(path, gzipped(t, largest+" ")).Refused(http.StatusRequestEntityTooLarge), "8 MiB")
	}
	assert.EqualValues(t, 1, key.Post(eventsPath, gzipped(t, largest)).Data()["accepted"])
}

func TestABodyThatCannotBeInflatedIsRefusedWhole(t *testing.T) {
	s := apptest.New(t)
	key := s.Key()
	good := gzipped(t, batchOfOne("a"))
	const trailerBytes = 8

	for _, c := range []struct{ name, encoding, body, want string }{
		{name: "plain", encoding: "gzip", body: batchOfOne("a"), want: "not valid gzip"},
		{name: "half a header", encoding: "gzip", body: good[:5], want: "cut off"},
		{name: "half a stream", encoding: "gzip", body: good[:len(good)/2], want: "cut off"},
		{name: "all but the checksum", encoding: "gzip", body: good[:len(good)-trailerBytes], want: "cut off"},
		{name: "a wrong checksum", encoding: "gzip", body: good[:len(good)-trailerBytes] + "12345678", want: "invalid checksum"},
		{name: "Brotli", encoding: "br", body: good, want: `"br" is not supported`},
		{name: "compressed twice", encoding: "gzip, gzip", body: gzipped(t, good), want: "is not supported"},
	} {
		assert.Contains(t, sending(key, c.encoding).Post(eventsPath, c.body).Refused(http.StatusBadRequest), c.want, c.name)
	}
	assert.EqualValues(t, 1, key.Post(eventsPath, batchOfOne("a")).Data()["accepted"], "none of those was stored")

	anonymous := sending(s.Anonymous(), "gzip")
	anonymous.Post(eventsPath, "not gzip").Refused(http.StatusUnauthorized)
	webhook := "/api/v1/webhooks/github/" + s.Caller("Acme", account.Owner).Org.ID
	assert.Contains(t, anonymous.Post(webhook, good).Refused(http.StatusBadRequest), "must not be compressed")
}

// postGzip calls the handler directly, so that a test controls each read of the body.
func postGzip(s *apptest.Server, key *apptest.Client, path string, body io.Reader, length int) int {
	request := httptest.NewRequest(http.MethodPost, path, body)
	request.ContentLength = int64(length)
	request.Header = sending(key, "gzip").Header

	response := httptest.NewRecorder()
	s.Echo.ServeHTTP(response, request)
	return response.Code
}

func TestAConnectionThatBreaksInAGzipBodyIsWorthARetry(t *testing.T) {
	s := apptest.New(t)
	body := gzipped(t, batchOfOne("a"))
	broken := io.MultiReader(strings.NewReader(body[:30]), iotest.ErrReader(io.ErrUnexpectedEOF))
	assert.Equal(t, http.StatusServiceUnavailable, postGzip(s, s.Key(), eventsPath, broken, len(body)))
}

func TestABulkheadCountsInflatedBytes(t *testing.T) {
	s := apptest.New(t)
	key := s.Key()
	body := gzipped(t, `{"providers": ["e2b"]}`+strings.Repeat(" ", maxBodyBytes*3/4))

	slowBody, sender := io.Pipe()
	slowStatus := make(chan int, 1)
	go func() { slowStatus <- postGzip(s, key, routePath, slowBody, len(body)) }()
	// The server takes the second write only once it has inflated the first.
	for _, part := range []string{body[:len(body)-1], body[len(body)-1:]} {
		_, err := io.WriteString(sender, part)
		require.NoError(t, err)
	}
	assert.Equal(t, http.StatusServiceUnavailable, postGzip(s, key, routePath, strings.NewReader(body), len(body)))

	require.NoError(t, sender.Close())
	assert.Equal(t, http.StatusOK, <-slowStatus)
	assert.Equal(t, http.StatusOK, postGzip(s, key, routePath, strings.NewReader(body), len(body)))
}
