package api

import (
	"io"

	"github.com/labstack/echo/v4"

	"autopilot/handlers/auth"
)

const githubWebhookPath = WebhookPath + "/github/"

// RegisterWebhook adds the route that GitHub calls, which its signature alone authenticates.
func (h CI) RegisterWebhook(e *echo.Echo) {
	e.POST(githubWebhookPath+":tenant_id", h.receive)
}

// Webhook returns the address that GitHub should deliver the caller's organization's reports to.
func (u PublicURL) Webhook(c echo.Context) string {
	return u.For(c) + githubWebhookPath + auth.Caller(c).Org.ID
}

func (h CI) receive(c echo.Context) error {
	request := c.Request()
	recorded, err := h.Service.Receive(request.Context(), c.Param("tenant_id"), request.Header.Get("X-GitHub-Event"), request.Header.Get("X-Hub-Signature-256"),
		func() ([]byte, error) { return io.ReadAll(request.Body) })
	if err != nil {
		return err
	}
	return ok(c, map[string]bool{"recorded": recorded})
}

func (h CI) webhook(c echo.Context) error {
	webhook, err := h.Service.Webhook(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"webhook_url": h.PublicURL.Webhook(c), "has_secret": webhook.HasSecret,
		"last_event": orNull(webhook.LastEvent), "last_delivery_at": orNull(webhook.DeliveredAt),
	})
}

func (h CI) setSecret(c echo.Context) error {
	var input struct {
		Secret string `json:"secret"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Service.SetSecret(c.Request().Context(), auth.Caller(c), input.Secret); err != nil {
		return err
	}
	return h.webhook(c)
}
