package audittext

import (
	"strconv"
	"strings"

	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// heldByOrganization is the holder of a key that belongs to no person.
const heldByOrganization = "organization"

const wrongPassword = "wrong_password"

var signInEvents = map[string]string{
	"signed_in_with_password": "Signed in with a password",
	"signed_in_with_sso":      "Signed in with single sign-on",
	wrongPassword:             "Wrong password",
	"password_changed":        "Password changed",
	"password_reset":          "Password reset",
	"password_removed":        "Password removed",
	"sso_linked":              "Single sign-on linked",
	"sso_unlinked":            "Single sign-on unlinked",
}

var (
	organizationFields = []ui.ChangeField{
		{Name: "name", Label: "Name", Format: ui.Verbatim},
		{Name: "time_zone", Label: "Time zone"},
		{Name: "retention_days", Label: "Days to keep", Empty: "No limit"},
	}
	lostSecretFields = []ui.ChangeField{{Name: "lost", Label: "Lost", Format: ui.FormatAs(format.Capital)}}
	roleFields       = []ui.ChangeField{
		{Name: "role", Label: "Role", Format: ui.FormatAs(format.Capital)},
		{Name: "through", Label: "Through", Format: ui.FormatAs(format.Capital)},
	}
	keyFields = []ui.ChangeField{
		{Name: "holder", Label: "Belongs to", Format: ui.FormatAs(holderName)},
		{Name: "scopes", Label: "Scopes"},
		{Name: "expires_at", Label: "Expires", Empty: "Never"},
	}
)

// accountSubject returns the wording of an organization, its people and keys, and their sign-ins.
func accountSubject(area audit.Area, subject string) ui.ChangeSubject {
	is := func(wanted audit.Area, prefix string) bool {
		return area == wanted && strings.HasPrefix(subject, prefix)
	}
	switch {
	case is(audit.Organization, "Organization"), is(audit.Organization, "Retention"):
		return ui.ChangeSubject{Title: subject, Fields: organizationFields}
	case is(audit.Organization, "Unreadable secret"):
		return ui.ChangeSubject{Title: subject, Fields: lostSecretFields, Required: "lost"}
	case is(audit.People, "Member "):
		return ui.ChangeSubject{Title: subject, Fields: roleFields, Required: "role", Added: "Joined", Action: leaving}
	case is(audit.People, "Invitation for "):
		return ui.ChangeSubject{Title: subject, Fields: roleFields, Required: "role", Added: "Invited", Removed: "Withdrawn"}
	case is(audit.Keys, "Key "):
		return ui.ChangeSubject{Title: subject, Fields: keyFields, Required: "holder", Added: "Created", Removed: "Revoked", Action: handover}
	case is(audit.SignIns, "Account "):
		return ui.ChangeSubject{Title: subject, Fields: signInFields, Action: refusal, ActionWarns: true}
	default:
		return ui.ChangeSubject{Title: subject}
	}
}

// signInFields have their own names as labels, since a store searches sign-ins without their wording.
var signInFields = []ui.ChangeField{
	{Name: "event", Label: "Event", Format: signInEvent, Implied: signInEvents[wrongPassword]},
	{Name: "address", Label: "Address"},
	{Name: "email", Label: "Email"},
}

func signInEvent(value string) (string, bool) {
	event, err := strconv.Unquote(value)
	words, isKnown := signInEvents[event]
	return words, err == nil && isKnown
}

// refusal marks a wrong password in the words of its event, which are all that a store can search for.
func refusal(entry auditlog.Entry) string {
	if change, _ := entry.Change("event"); change.To == strconv.Quote(wrongPassword) {
		return signInEvents[wrongPassword]
	}
	return ""
}

// leaving tells someone who left from someone who was removed.
func leaving(entry auditlog.Entry) string {
	if change, _ := entry.Change("role"); change.To == audit.Unset && entry.Subject == "Member "+entry.By {
		return "Left"
	}
	return ""
}

func handover(entry auditlog.Entry) string {
	if change, _ := entry.Change("holder"); change.From != audit.Unset && change.To == strconv.Quote(heldByOrganization) {
		return "Handed over"
	}
	return ""
}

func holderName(holder string) string {
	if holder == heldByOrganization {
		return "The organization"
	}
	return holder
}
