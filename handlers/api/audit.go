package api

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/audittext"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// Audit serves the audit log.
type Audit struct {
	Service    *auditlog.Service
	Sandboxes  *sandbox.Service
	CISettings *settings.Service
	Now        domain.Clock
}

// Register adds the routes.
func (h Audit) Register(tenant *echo.Group) {
	tenant.GET("/audit", h.list, auth.Scope(account.ScopeAuditRead))
	tenant.GET("/audit/export.csv", h.export, auth.Scope(account.ScopeAuditRead))
}

// AuditRequest reads the filters that the page, the API and the export share.
func AuditRequest(c echo.Context) auditlog.Request {
	return auditlog.Request{
		Areas:  strings.Join(c.QueryParams()["area"], ","),
		Who:    c.QueryParam("who"),
		Search: c.QueryParam("search"),
		From:   c.QueryParam("from"),
		To:     c.QueryParam("to"),
	}
}

// Wording returns the words of the caller's organization.
func (h Audit) Wording(c echo.Context) (audittext.Wording, error) {
	ctx := c.Request().Context()
	// The log calls providers by their names, which takes no second scope.
	caller := auth.Caller(c).WithReadScope()
	prices, err := h.Sandboxes.Prices(ctx, caller)
	if err != nil {
		return audittext.Wording{}, err
	}
	resolved, err := h.CISettings.Resolve(ctx, caller, settings.Level{})
	if err != nil {
		return audittext.Wording{}, err
	}

	wording := audittext.Wording{Zone: caller.Org.Zone, SandboxProviders: sandboxes.NamesOf(prices), RunnerProviders: ui.Names{}}
	for _, provider := range resolved.Catalog.Providers {
		wording.RunnerProviders[provider.Name] = provider.DisplayName
	}
	return wording, nil
}

type auditEntryJSON struct {
	ID      string            `json:"id"`
	At      time.Time         `json:"changed_at"`
	By      string            `json:"changed_by"`
	Area    audit.Area        `json:"area"`
	Subject string            `json:"subject"`
	Title   string            `json:"title"`
	Action  string            `json:"action"`
	Changes []auditChangeJSON `json:"changes"`
}

type auditChangeJSON struct {
	Label    string          `json:"label"`
	FromText string          `json:"from_text"`
	ToText   string          `json:"to_text"`
	Field    string          `json:"field"`
	From     json.RawMessage `json:"from"`
	To       json.RawMessage `json:"to"`
}

func toAuditEntryJSON(entry auditlog.Entry, wording audittext.Wording) auditEntryJSON {
	save := wording.Describe(entry)
	return auditEntryJSON{
		ID:      entry.ID,
		At:      entry.At,
		By:      entry.By,
		Area:    entry.Area,
		Subject: entry.Subject,
		Title:   save.Title,
		Action:  save.Action,
		Changes: domain.Map(save.Changes, func(c ui.FieldChange) auditChangeJSON {
			return auditChangeJSON{
				Label: c.Label, FromText: c.FromText, ToText: c.ToText,
				Field: c.Field, From: json.RawMessage(c.From), To: json.RawMessage(c.To),
			}
		}),
	}
}

func (h Audit) list(c echo.Context) error {
	limit, err := domain.ParseLimit(c.QueryParam("limit"))
	if err != nil {
		return err
	}
	wording, err := h.Wording(c)
	if err != nil {
		return err
	}
	page, err := h.Service.Search(c.Request().Context(), auth.Caller(c), AuditRequest(c), wording, c.QueryParam("cursor"), limit)
	if err != nil {
		return err
	}

	entries := domain.Map(page.Entries, func(entry auditlog.Entry) auditEntryJSON { return toAuditEntryJSON(entry, wording) })
	return ok(c, map[string]any{"entries": neverNull(entries), "next_cursor": domain.OrNil(page.Next)})
}

var auditColumns = []string{
	"id", "changed_at", "changed_by", "area", "title", "action", "label", "from_text", "to_text", "subject", "field", "from", "to",
}

// export has a row for each changed field. The rows of one save share an id.
func (h Audit) export(c echo.Context) error {
	wording, err := h.Wording(c)
	if err != nil {
		return err
	}
	sheet := &csvResponse{c: c, name: "audit-log_" + h.Now().In(wording.Zone).Format(time.DateOnly) + ".csv", header: auditColumns}
	err = h.Service.Each(c.Request().Context(), auth.Caller(c), AuditRequest(c), wording, func(entry auditlog.Entry) error {
		e := toAuditEntryJSON(entry, wording)
		for _, change := range e.Changes {
			cells := []string{
				e.ID, timeCell(e.At), e.By, string(e.Area), e.Title, e.Action, change.Label, change.FromText, change.ToText,
				e.Subject, change.Field, string(change.From), string(change.To),
			}
			if err := sheet.row(domain.Map(cells, textCell)...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return sheet.flush()
}
