package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const membersPath = "/settings/members"

// Members serves the Members page.
type Members struct {
	Site
	Team        *account.Team
	Invitations *account.Invitations
	Keys        *account.Keys
}

// Register adds the routes.
func (h Members) Register(pages *echo.Group) {
	pages.GET(membersPath, func(c echo.Context) error { return h.render(c, settings.Members{}) })
	pages.POST(membersPath+"/:id/role", withForm(h.setRole))
	pages.POST(membersPath+"/:id/remove", withForm(h.remove))
	pages.POST(membersPath, withForm(h.invite))
	pages.POST("/settings/invitations/:id/withdraw", h.withdraw)
}

func (h Members) render(c echo.Context, view settings.Members) (err error) {
	ctx := c.Request().Context()
	view.Caller = auth.Caller(c)
	view.Members, err = h.Team.Members(ctx, view.Caller)
	if err != nil {
		return err
	}
	view.Invitations, err = h.Invitations.Pending(ctx, view.Caller)
	if err != nil {
		return err
	}
	view.Keys, err = h.Keys.List(ctx, view.Caller)
	if err != nil {
		return err
	}
	return h.page(c, "Members", view.Body(), view.Form, view.RefusedRole)
}

func (h Members) setRole(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	if err := caller.RequireOwner(); err != nil {
		return err
	}
	member, err := h.Team.Member(ctx, caller, c.Param("id"))
	if err != nil {
		return err
	}
	form.ID = member.User.ID
	form.Merge(settings.RoleForm(member))
	if form.Failed() {
		return h.render(c, settings.Members{RefusedRole: form})
	}

	isSelf := member.User.ID == caller.User.ID
	if isSelf && !form.On("confirmed") {
		change, err := h.Team.PreviewRole(ctx, caller, member.User.ID, form.Get("role"))
		if err != nil {
			return err
		}
		if change.IsDemotion() {
			return h.render(c, settings.Members{Unconfirmed: &change})
		}
	}

	change, err := h.Team.SetRole(ctx, caller, member.User.ID, form.Get("role"))
	if err != nil {
		return err
	}
	return h.report(c, change)
}

// report says what a change did. Invitations and keys are listed on the page, since a flash is gone too soon, unless they
// are the caller's own, which were listed before.
func (h Members) report(c echo.Context, change account.MemberChange) error {
	if len(change.Withdrawn)+len(change.Stopped)+len(change.Kept)+len(change.Known) > 0 && change.Member.User != auth.Caller(c).User {
		return h.render(c, settings.Members{Done: &change})
	}
	return h.redirectWithFlash(c, membersPath, settings.DescribeMemberChange(change))
}

func (h Members) remove(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	planned, err := h.Team.PreviewRemoval(ctx, caller, c.Param("id"))
	if err != nil {
		return err
	}
	if form.IsStale("role", string(planned.Member.Role)) {
		return ui.ErrStale
	}
	// No key stops before its name has been shown.
	if form.IsStale("keys", settings.KeysAtStake(planned)) {
		return h.render(c, settings.Members{Unconfirmed: &planned, Keep: form.Values["keep"], KeysChanged: form.On("confirmed")})
	}

	change, err := h.Team.Remove(ctx, caller, c.Param("id"), form.Values["keep"]...)
	if err != nil {
		return err
	}
	if change.Member.User == caller.User {
		return h.redirectAfterLeaving(c)
	}
	return h.report(c, change)
}

func (h Members) redirectAfterLeaving(c echo.Context) error {
	session, _ := auth.Session(c)
	left := session.Caller.Org
	for _, m := range session.Memberships {
		if m.Org.ID != left.ID {
			return h.redirectWithFlash(c, inOrganization(homePath, m.Org.ID), "You left "+left.Name+", and are now in "+m.Org.Name+".")
		}
	}
	return h.redirectSignedOut(c, "You left "+left.Name+". You are in no other organization, so you are signed out.")
}

func (h Members) invite(c echo.Context, form ui.Form) error {
	token, err := h.Invitations.Create(c.Request().Context(), auth.Caller(c), form.Get("email"), form.Get("role"))
	if form.Reject(err) {
		return h.render(c, settings.Members{Form: form})
	}
	if err != nil {
		return err
	}
	return h.render(c, settings.Members{Link: h.PublicURL.For(c) + "/invitations/" + token})
}

func (h Members) withdraw(c echo.Context) error {
	if err := h.Invitations.Withdraw(c.Request().Context(), auth.Caller(c), c.Param("id")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, membersPath, "Invitation withdrawn.")
}
