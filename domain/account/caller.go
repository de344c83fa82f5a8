// Package account holds organizations, their members, and authentication by password, sign-in and API key.
package account

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// Organization is a tenant. No data crosses from one to another.
type Organization struct {
	ID   string
	Name string
	Zone *time.Location
}

// User is a person who can sign in.
type User struct {
	ID    string
	Email string
}

// Role is what a user may do in one organization.
type Role string

// Members read, admins also change settings and invite, and owners also manage people.
const (
	Member Role = "member"
	Admin  Role = "admin"
	Owner  Role = "owner"
)

// Roles lists every role, from the least to the most trusted.
var Roles = []Role{Member, Admin, Owner}

// AtLeast reports whether r may do all that other may.
func (r Role) AtLeast(other Role) bool {
	return slices.Index(Roles, r) >= slices.Index(Roles, other)
}

// Scope is something that an API key is allowed to do.
type Scope string

// The scopes of an API key.
const (
	ScopeSandboxRoute Scope = "sandbox:route"
	ScopeCIRoute      Scope = "ci:route"
	ScopeRead         Scope = "focus:read"
	// ScopeSettingsWrite allows what an admin can change by API.
	ScopeSettingsWrite Scope = "settings:write"
	ScopeAuditRead     Scope = "audit:read"
)

// Scopes lists every scope.
var Scopes = []Scope{ScopeSandboxRoute, ScopeCIRoute, ScopeRead, ScopeSettingsWrite, ScopeAuditRead}

// CanGrant reports whether someone with role r may give a key scope, and whether their own key may go on using it.
func (r Role) CanGrant(scope Scope) bool {
	return r.AtLeast(Admin) || scope != ScopeSettingsWrite && scope != ScopeAuditRead
}

// Caller is who is asking, and in which organization. The zero value may do nothing.
type Caller struct {
	User     User
	Org      Organization
	Role     Role
	ByKey    bool    // authenticated by an API key, not by a sign-in; an organization's key has no user and no role
	KeyLabel string  // which key it is
	Scopes   []Scope // the API key's scopes
	// ByOperator marks a command on the server's machine.
	ByOperator bool
	// Workflow is set if the caller is one, which has no user and no role.
	Workflow *Workflow
}

// OrgID returns the id of the caller's organization.
func (c Caller) OrgID() string {
	return c.Org.ID
}

// Name says who the caller is, wherever a change is put down to someone.
func (c Caller) Name() string {
	switch {
	case c.ByOperator:
		return audit.CommandLine
	case c.ByKey && c.User.ID == "":
		return "Organization key " + c.KeyLabel
	case c.ByKey:
		return c.User.Email + ", with key " + c.KeyLabel
	default:
		return c.User.Email
	}
}

// Require rejects a caller without scope. A signed-in member has only ScopeRead, and a signed-in admin has every scope.
// A workflow has only ScopeCIRoute.
func (c Caller) Require(scope Scope) error {
	switch {
	case c.Workflow != nil && scope == ScopeCIRoute:
		return nil
	case c.Workflow != nil:
		return ErrWorkflowOnlyRoutes
	case c.ByKey && !slices.Contains(c.Scopes, scope):
		return domain.Errorf(domain.CodeForbidden, "This API key lacks the %s scope. Create one with it under Settings, API keys.", scope)
	case c.ByKey && c.User.ID != "" && !c.Role.CanGrant(scope):
		return domain.Errorf(domain.CodeForbidden, "This personal key can use %s only while its holder is an admin. Use an organization key.", scope)
	case c.ByKey, c.Role.AtLeast(Admin), scope == ScopeRead && c.Role.AtLeast(Member):
		return nil
	case !c.Role.CanGrant(scope):
		return domain.Errorf(domain.CodeForbidden, "Only an admin or an owner can do this.")
	default:
		return domain.Errorf(domain.CodeForbidden, "This call needs an API key with the %s scope, in X-API-Key or as Authorization: Bearer.", scope)
	}
}

// IsAdmin reports whether the caller may change settings.
func (c Caller) IsAdmin() bool {
	return c.RequireAdmin() == nil
}

// RequireMember rejects anyone but a signed-in person of the organization.
func (c Caller) RequireMember() error {
	return c.requireRole(Member, "a signed-in member")
}

// RequireAdmin rejects a caller who may not change settings: anyone but an admin, an owner or a key with ScopeSettingsWrite.
func (c Caller) RequireAdmin() error {
	return c.Require(ScopeSettingsWrite)
}

// RequireReader rejects a caller who may neither read nor change settings. It guards what one must read in order to change them.
func (c Caller) RequireReader() error {
	if c.IsAdmin() {
		return nil
	}
	return c.Require(ScopeRead)
}

// WithReadScope returns the caller with ScopeRead as well, for reads that are part of something it was already allowed.
func (c Caller) WithReadScope() Caller {
	c.Scopes = append(slices.Clip(c.Scopes), ScopeRead)
	return c
}

// RequireSignedInAdmin is RequireAdmin for what no key may do, such as managing people and keys.
func (c Caller) RequireSignedInAdmin() error {
	return c.requireRole(Admin, "a signed-in admin or owner")
}

// RequireOwner rejects anyone but a signed-in owner.
func (c Caller) RequireOwner() error {
	return c.requireRole(Owner, "a signed-in owner")
}

func (c Caller) requireRole(role Role, who string) error {
	switch {
	case c.Workflow != nil:
		return ErrWorkflowOnlyRoutes
	case c.ByKey:
		return domain.Errorf(domain.CodeForbidden, "Only %s can do this; an API key cannot, whatever its scopes.", who)
	case !c.Role.AtLeast(role):
		return domain.Errorf(domain.CodeForbidden, "Only %s can do this.", who)
	}
	return nil
}
