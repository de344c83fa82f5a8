package connection

import "context"

// KeylessState is whether an organization's workflows can route with no key, or why not. The values are part of the JSON API.
type KeylessState string

// The states of keyless routing.
const (
	KeylessAvailable     KeylessState = "available"
	KeylessNoPublicURL   KeylessState = "no_public_url"
	KeylessNotConnected  KeylessState = "not_connected"
	KeylessChecking      KeylessState = "checking"
	KeylessImportsOnly   KeylessState = "imports_only"
	KeylessHeldElsewhere KeylessState = "held_by_another_organization"
	KeylessBroken        KeylessState = "connection_broken"
)

// Keyless is a KeylessState in words.
type Keyless struct {
	State   KeylessState
	Message string
	Fix     string // empty if there is nothing to do
}

const grantMembers = "A fine-grained token may need read access to the organization's Members, and a classic one the read:org scope."

// EnableKeyless notes that this server exchanges workflows' tokens for keys. Call it before serving.
func (s *Service) EnableKeyless() {
	s.keyless = true
}

// keylessStatus takes the zero Connection for an organization that has none.
func (s *Service) keylessStatus(ctx context.Context, r Reader, c Connection) (Keyless, error) {
	switch {
	case !s.keyless:
		return Keyless{
			State:   KeylessNoPublicURL,
			Message: "This server has no public address for a workflow's token to name.",
			Fix:     "Start it with --public-url.",
		}, nil
	case c.ID == "":
		return Keyless{
			State:   KeylessNotConnected,
			Message: "GitHub is not connected.",
			Fix:     "Connect it with an App, or with the token of an owner of the account.",
		}, nil
	case c.APIURL != s.apiURL():
		return Keyless{State: KeylessBroken, Message: apiURLChanged.Message, Fix: apiURLChanged.Fix}, nil
	}

	claims, err := r.Claims(ctx, c.ownerKey())
	return c.keyless(claimsAhead(claims, c.OrgID)), err
}

func (c Connection) keyless(ahead []Claim) Keyless {
	owner := c.Owner.Login
	switch proof := c.Progress.Proof; {
	case proof == Lapsed:
		return Keyless{
			State:   KeylessBroken,
			Message: "GitHub has stopped accepting the connection, so it no longer proves that you control " + owner + ".",
			Fix:     "Repair or replace the connection.",
		}
	case proof == NotAdmin && !c.Owner.Organization:
		return Keyless{
			State:   KeylessImportsOnly,
			Message: "The token only imports, because its user is not " + owner + ".",
			Fix:     "Connect with an App, or with a token of that user.",
		}
	case proof == NotAdmin:
		return Keyless{
			State:   KeylessImportsOnly,
			Message: "The token only imports, because GitHub does not show its user as an owner of " + owner + ".",
			Fix:     "Connect with an App, or with an owner's token. " + grantMembers,
		}
	case proof == MembershipHidden:
		return Keyless{
			State:   KeylessImportsOnly,
			Message: "The token only imports, because it may not read whether its user is an owner of " + owner + ".",
			Fix:     grantMembers + " Grant that on GitHub, or connect with an App.",
		}
	case anyProved(ahead):
		return Keyless{
			State:   KeylessHeldElsewhere,
			Message: "Another organization on this server holds " + owner + ", so workflows that have no key are routed there.",
			Fix:     "Disconnect GitHub in that organization, or use a key.",
		}
	case proof == Unchecked, len(ahead) > 0:
		return Keyless{State: KeylessChecking, Message: "AutoPilot is still checking with GitHub who controls " + owner + "."}
	default:
		return Keyless{State: KeylessAvailable, Message: "Workflows in the repositories of " + owner + " can route with no key."}
	}
}
