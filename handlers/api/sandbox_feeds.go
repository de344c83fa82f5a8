package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/feed"
	"autopilot/handlers/auth"
	"autopilot/handlers/feeds"
)

// Feeds serves the sandbox providers' webhooks, and the routes that set them up.
type Feeds struct {
	Service   *feed.Service
	PublicURL PublicURL
	Now       domain.Clock
}

// Register adds the routes that set feeds up.
func (h Feeds) Register(g *echo.Group) {
	g.GET("/autopilot/feeds", h.list)
	g.PUT("/autopilot/feeds", h.setSecret, auth.Admin)
	g.DELETE("/autopilot/feeds", h.remove, auth.Admin)
}

// RegisterWebhooks adds the routes that providers call, which their signatures alone authenticate.
func (h Feeds) RegisterWebhooks(e *echo.Echo) {
	for _, provider := range feed.Providers {
		e.POST(feedPath(provider, ":tenant_id"), h.receive(provider))
	}
}

func feedPath(provider feed.Provider, orgID string) string {
	return WebhookPath + "/" + string(provider) + "/" + orgID
}

// Feed returns the address that a provider should deliver the caller's organization's events to.
func (u PublicURL) Feed(c echo.Context, provider feed.Provider) string {
	return u.For(c) + feedPath(provider, auth.Caller(c).Org.ID)
}

func (h Feeds) receive(provider feed.Provider) echo.HandlerFunc {
	webhook := feeds.Webhook{Recorder: h.Service, Now: h.Now}
	return func(c echo.Context) error {
		receipt, err := webhook.Receive(feed.Key{OrgID: domain.Normalize(c.Param("tenant_id")), Provider: provider}, c.Request())
		if err != nil {
			return err
		}
		return ok(c, map[string]any{"recorded": receipt.Recorded, "problems": neverNull(receipt.Problems)})
	}
}

// noteClientDelivery is middleware for the route that takes clients' events.
func noteClientDelivery(service *feed.Service) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if err := next(c); err != nil {
				return err
			}
			service.NoteClientDelivery(c.Request().Context(), auth.Caller(c).Org.ID)
			return nil
		}
	}
}

type feedJSON struct {
	Provider       feed.Provider     `json:"provider"`
	WebhookURL     string            `json:"webhook_url"`
	HasSecret      bool              `json:"has_secret"`
	LastDeliveryAt *time.Time        `json:"last_delivery_at"`
	LastFailureAt  *time.Time        `json:"last_failure_at"`
	Failures       []feedFailureJSON `json:"failures,omitzero"`
}

type feedFailureJSON struct {
	At        time.Time `json:"at"`
	Cause     string    `json:"cause"`
	Rejected  bool      `json:"rejected"`
	Body      string    `json:"body"`
	Truncated bool      `json:"truncated"`
}

func (h Feeds) toJSON(c echo.Context, status feed.Status) feedJSON {
	j := feedJSON{
		Provider:       status.Provider,
		WebhookURL:     h.PublicURL.Feed(c, status.Provider),
		HasSecret:      status.HasSecret,
		LastDeliveryAt: domain.OrNil(status.DeliveredAt),
		LastFailureAt:  domain.OrNil(status.FailedAt),
	}
	if auth.Caller(c).IsAdmin() {
		j.Failures = neverNull(domain.Map(status.Failures, func(f feed.Failure) feedFailureJSON { return feedFailureJSON(f) }))
	}
	return j
}

func (h Feeds) list(c echo.Context) error {
	statuses, err := h.Service.Statuses(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"feeds": domain.Map(statuses, func(s feed.Status) feedJSON { return h.toJSON(c, s) })})
}

func (h Feeds) setSecret(c echo.Context) error {
	var input struct {
		Provider string `json:"provider"`
		Secret   string `json:"secret"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}

	ctx := c.Request().Context()
	provider, err := h.Service.SetSecret(ctx, auth.Caller(c), input.Provider, input.Secret)
	if err != nil {
		return err
	}
	status, err := h.Service.Status(ctx, auth.Caller(c), provider)
	if err != nil {
		return err
	}
	return ok(c, h.toJSON(c, status))
}

func (h Feeds) remove(c echo.Context) error {
	// The provider may be in the query or, as for a PUT, in a body.
	input := struct {
		Provider string `json:"provider"`
	}{Provider: c.QueryParam("provider")}
	if c.Request().ContentLength != 0 {
		if err := readStrictJSON(c, &input); err != nil {
			return err
		}
	}

	if err := h.Service.Remove(c.Request().Context(), auth.Caller(c), input.Provider); err != nil {
		return err
	}
	return h.list(c)
}
