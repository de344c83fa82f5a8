package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/feed"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

func (h Sandboxes) registerSetup(pages *echo.Group) {
	pages.GET(sandboxes.SetupPath, func(c echo.Context) error { return h.setup(c, ui.Form{}) })
	pages.POST(sandboxes.SetupPath, withForm(h.saveFeed), auth.Admin)
	pages.POST(sandboxes.RemoveFeedPath, withForm(h.removeFeed), auth.Admin)
}

// setup shows each source of events. refused is a feed's form that did not go through, if there is one.
func (h Sandboxes) setup(c echo.Context, refused ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab, err := h.summedTab(c)
	if err != nil {
		return err
	}

	view := sandboxes.SetupView{Server: h.PublicURL.For(c), Refused: refused}
	if view.HasSandboxes, err = h.Service.HasSandboxes(ctx, caller); err != nil {
		return err
	}
	if view.ClientDeliveredAt, err = h.Feeds.ClientDeliveredAt(ctx, caller); err != nil {
		return err
	}
	if tab.IsAdmin {
		if view.IngestWarnings, err = h.Service.IngestWarnings(ctx, caller); err != nil {
			return err
		}
	}

	statuses, err := h.Feeds.Statuses(ctx, caller)
	if err != nil {
		return err
	}
	for _, status := range statuses {
		view.Feeds = append(view.Feeds, sandboxes.FeedView{Status: status, URL: h.PublicURL.Feed(c, status.Provider)})
	}
	return h.page(c, "Sandbox setup", sandboxes.Setup(tab, view), refused)
}

func (h Sandboxes) saveFeed(c echo.Context, form ui.Form) error {
	isStale, err := h.feedHasChanged(c, form)
	if err != nil {
		return err
	}
	if isStale {
		form.Problems.Add("secret", "was changed by someone else after you opened this page; enter yours again to replace theirs")
		return h.setup(c, form)
	}

	_, err = h.Feeds.SetSecret(c.Request().Context(), auth.Caller(c), form.Get("provider"), form.Get("secret"))
	if form.Reject(err) {
		return h.setup(c, form)
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, sandboxes.SetupPath, "Secret saved.")
}

func (h Sandboxes) feedHasChanged(c echo.Context, form ui.Form) (bool, error) {
	status, err := h.Feeds.Status(c.Request().Context(), auth.Caller(c), feed.Provider(form.Get("provider")))
	return form.IsStale("version", status.SecretVersion), err
}

func (h Sandboxes) removeFeed(c echo.Context, form ui.Form) error {
	isStale, err := h.feedHasChanged(c, form)
	if err != nil {
		return err
	}
	if isStale {
		return ui.ErrStale
	}

	if err := h.Feeds.Remove(c.Request().Context(), auth.Caller(c), form.Get("provider")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, sandboxes.SetupPath, "Feed turned off.")
}
