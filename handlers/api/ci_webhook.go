package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/handlers/auth"
	"autopilot/handlers/github"
)

const (
	githubWebhookPath = WebhookPath + "/github/"
	appWebhookPath    = WebhookPath + "/github-app/"
)

// RegisterWebhook adds the routes that GitHub calls, which a signature alone authenticates.
func (h CI) RegisterWebhook(e *echo.Echo) {
	e.POST(githubWebhookPath+":tenant_id", h.receive)
	e.POST(appWebhookPath+":tenant_id", h.receiveFromApp)
}

// Webhook returns the address that GitHub should deliver the caller's organization's reports to.
func (u PublicURL) Webhook(c echo.Context) string {
	return u.For(c) + githubWebhookPath + auth.Caller(c).Org.ID
}

func (h CI) receive(c echo.Context) error {
	webhook := github.Webhook{Secrets: h.Settings, Recorder: h.Routing}
	recorded, err := webhook.Receive(c.Param("tenant_id"), c.Request())
	if err != nil {
		return err
	}
	return ok(c, map[string]bool{"recorded": recorded})
}

// AppWebhook is Webhook for the organization's GitHub App.
func (u PublicURL) AppWebhook(c echo.Context) string {
	return u.For(c) + appWebhookPath + auth.Caller(c).Org.ID
}

func (h CI) receiveFromApp(c echo.Context) error {
	webhook := github.AppWebhook{Apps: h.Connection, Recorder: h.Routing}
	recorded, err := webhook.Receive(c.Param("tenant_id"), c.Request())
	if err != nil {
		return err
	}
	return ok(c, map[string]bool{"recorded": recorded})
}

func (h CI) webhook(c echo.Context) error {
	webhook, err := h.Settings.WebhookStatus(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"webhook_url": h.PublicURL.Webhook(c), "has_secret": webhook.HasSecret,
		"last_event": domain.OrNil(webhook.LastEvent), "last_delivery_at": domain.OrNil(webhook.DeliveredAt),
	})
}

func (h CI) setSecret(c echo.Context) error {
	var input struct {
		Secret string `json:"secret"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Settings.SetWebhookSecret(c.Request().Context(), auth.Caller(c), input.Secret); err != nil {
		return err
	}
	return h.webhook(c)
}
