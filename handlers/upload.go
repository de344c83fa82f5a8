package handlers

import (
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/handlers/api"
	"autopilot/handlers/billfile"
	"autopilot/handlers/web"
)

// multipartAllowance is room for what a form puts around a file.
const multipartAllowance = 64 << 10

// isUpload reports whether a request's handler streams its body, which may therefore be large and slow to arrive.
func isUpload(c echo.Context) bool {
	return web.IsUpload(c) || c.Request().Method == http.MethodPost && c.Path() == api.TenantPath+api.BillsPath
}

func bodyLimit(c echo.Context) int64 {
	switch {
	case web.IsUpload(c):
		return billfile.MaxBytes + multipartAllowance
	case isUpload(c):
		return billfile.MaxBytes
	case strings.HasPrefix(c.Path(), api.WebhookPath):
		return maxWebhookBodyBytes
	default:
		return maxBodyBytes
	}
}

// uploadBody moves a request's deadlines on at each read, so that an upload lasts for as long as it makes progress.
type uploadBody struct {
	io.ReadCloser
	connection *http.ResponseController
	deadline   *time.Timer
	timeout    time.Duration
}

func (b *uploadBody) Read(buffer []byte) (int, error) {
	b.deadline.Reset(b.timeout)
	// These fail only for a connection that has no deadlines, or that is closed, which the read then reports.
	_ = b.connection.SetReadDeadline(time.Now().Add(b.timeout))
	_ = b.connection.SetWriteDeadline(time.Now().Add(b.timeout + downloadStallTimeout))
	return b.ReadCloser.Read(buffer)
}
