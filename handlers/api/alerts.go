package api

import (
	"encoding/json"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

// Alerts serves the routes of alerts and their destinations.
type Alerts struct {
	Service   *alert.Service
	PublicURL PublicURL
}

// Register adds the routes.
func (h Alerts) Register(tenant *echo.Group) {
	tenant.GET("/alerts", h.list)
	tenant.GET("/alerts/destinations", h.destinations, auth.Admin)
	tenant.PUT("/alerts/destinations", h.put, auth.Admin)
	tenant.DELETE("/alerts/destinations", h.remove, auth.Admin)
	tenant.POST("/alerts/destinations/test", h.test, auth.Admin)
}

type alertDeliveryJSON struct {
	Destination   string      `json:"destination"`
	WebhookID     *string     `json:"webhook_id"`
	Digest        bool        `json:"digest"`
	Status        alert.State `json:"status"`
	Attempts      int         `json:"attempts"`
	LastAttemptAt *time.Time  `json:"last_attempt_at"`
	NextAttemptAt *time.Time  `json:"next_attempt_at"`
	HTTPStatus    *int        `json:"http_status"`
	Error         *string     `json:"error"`
}

func toAlertDeliveryJSON(m alert.Message) alertDeliveryJSON {
	return alertDeliveryJSON{
		Destination:   m.DestinationName,
		WebhookID:     domain.OrNil(m.ID),
		Digest:        m.Type == alert.Digest,
		Status:        m.State,
		Attempts:      m.Attempts,
		LastAttemptAt: domain.OrNil(m.AttemptedAt),
		NextAttemptAt: domain.OrNil(m.NextAttemptAt),
		HTTPStatus:    domain.OrNil(m.HTTPStatus),
		Error:         domain.OrNil(m.Problem),
	}
}

type alertJSON struct {
	ID         string              `json:"id"`
	Type       alert.Type          `json:"type"`
	Status     alert.Status        `json:"status"`
	Title      string              `json:"title"`
	Text       string              `json:"text"`
	Cost       pricing.Money       `json:"cost_usd"`
	URL        string              `json:"url"`
	Data       json.RawMessage     `json:"data"`
	RaisedAt   time.Time           `json:"raised_at"`
	OpenUntil  time.Time           `json:"open_until"`
	Deliveries []alertDeliveryJSON `json:"deliveries"`
}

// AlertFilter reads the query of a list of alerts or of their messages.
func AlertFilter(c echo.Context) alert.Filter {
	return alert.Filter{Type: c.QueryParam("type"), Status: c.QueryParam("status"), Limit: c.QueryParam("limit"), Cursor: c.QueryParam("cursor")}
}

func (h Alerts) list(c echo.Context) error {
	caller := auth.Caller(c)
	entries, next, err := h.Service.List(c.Request().Context(), caller, AlertFilter(c))
	if err != nil {
		return err
	}
	alerts := domain.Map(entries, func(e alert.Entry) alertJSON {
		return alertJSON{
			ID: e.ID, Type: e.Type, Status: e.Status, Title: e.Title, Text: e.Text, Cost: e.Cost,
			URL: alert.Link(h.PublicURL.For(c), caller.Org.ID, e.Path), Data: e.Data, RaisedAt: e.RaisedAt, OpenUntil: e.Until,
			Deliveries: neverNull(domain.Map(e.Deliveries, toAlertDeliveryJSON)),
		}
	})
	return ok(c, map[string]any{"alerts": neverNull(alerts), "next_cursor": domain.OrNil(next)})
}

type destinationJSON struct {
	Name   string       `json:"name"`
	Kind   alert.Kind   `json:"kind"`
	Host   string       `json:"host"`
	Types  []alert.Type `json:"types"`
	Secret string       `json:"secret,omitempty"`
}

func toDestinationJSON(d alert.Summary) destinationJSON {
	return destinationJSON{Name: d.Name, Kind: d.Kind, Host: d.Host, Types: neverNull(d.Types)}
}

func (h Alerts) destinations(c echo.Context) error {
	all, err := h.Service.Destinations(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"destinations": neverNull(domain.Map(all, toDestinationJSON))})
}

func (h Alerts) put(c echo.Context) error {
	var input alert.DestinationInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	saved, err := h.Service.PutDestination(c.Request().Context(), auth.Caller(c), input, h.PublicURL.For(c))
	if err != nil {
		return err
	}
	answer := toDestinationJSON(saved.Summary)
	answer.Secret = saved.Secret
	return ok(c, answer)
}

func (h Alerts) remove(c echo.Context) error {
	if err := h.Service.DeleteDestination(c.Request().Context(), auth.Caller(c), c.QueryParam("name")); err != nil {
		return err
	}
	return ok(c, map[string]bool{"deleted": true})
}

func (h Alerts) test(c echo.Context) error {
	var input struct {
		Name string `json:"name"`
	}
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	sent, err := h.Service.SendTest(c.Request().Context(), auth.Caller(c), input.Name)
	if err != nil {
		return err
	}
	return ok(c, toAlertDeliveryJSON(sent))
}
