package account_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain"
	"autopilot/domain/account"
)

func TestRolesAndScopes(t *testing.T) {
	key := func(scopes ...account.Scope) account.Caller {
		return account.Caller{Role: account.Owner, ByKey: true, Scopes: scopes}
	}
	for _, c := range []struct {
		name    string
		caller  account.Caller
		allowed string
	}{
		{name: "nobody", allowed: ""},
		{name: "unknown role", caller: account.Caller{Role: "root"}, allowed: ""},
		{name: "member", caller: account.Caller{Role: account.Member}, allowed: "member focus:read"},
		{name: "admin", caller: account.Caller{Role: account.Admin}, allowed: "member admin sandbox:route ci:route focus:read settings:write audit:read"},
		{name: "owner", caller: account.Caller{Role: account.Owner}, allowed: "member admin owner sandbox:route ci:route focus:read settings:write audit:read"},
		{name: "an owner's key with one scope", caller: key(account.ScopeCIRoute), allowed: "ci:route"},
		{name: "an owner's key with every scope", caller: key(account.Scopes...), allowed: "sandbox:route ci:route focus:read settings:write audit:read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			results := map[string]error{
				"member": c.caller.RequireMember(),
				"admin":  c.caller.RequireSignedInAdmin(),
				"owner":  c.caller.RequireOwner(),
			}
			for _, scope := range account.Scopes {
				results[string(scope)] = c.caller.Require(scope)
			}

			var allowed []string
			for name, err := range results {
				if err == nil {
					allowed = append(allowed, name)
				} else {
					requireCode(t, domain.CodeForbidden, err)
				}
			}
			assert.ElementsMatch(t, strings.Fields(c.allowed), allowed)
		})
	}
}
