package github

import (
	"context"
	"net/url"

	"autopilot/domain/ci/connection"
)

func (s *source) Proof(ctx context.Context) (connection.Proof, error) {
	switch {
	case s.connection.App != nil:
		// The installation was found by the owner's id, and its token works only for as long as it lasts.
		return connection.Proved, s.Ping(ctx)
	case s.connection.Owner.Organization:
		return s.proofByMembership(ctx)
	default:
		return s.proofByIdentity(ctx)
	}
}

func (s *source) proofByIdentity(ctx context.Context) (connection.Proof, error) {
	var user apiAccount
	_, err := s.do(ctx, call{path: "/user"}, &user)
	switch kind := connection.KindOf(err); {
	case kind == connection.MissingPermission, kind == connection.NotFound:
		// It is not a user's token.
		return connection.NotAdmin, nil
	case err != nil:
		return connection.Unchecked, err
	case user.ID == s.connection.Owner.ID:
		return connection.Proved, nil
	default:
		return connection.NotAdmin, nil
	}
}

func (s *source) proofByMembership(ctx context.Context) (connection.Proof, error) {
	proof, found, err := s.membership(ctx)
	if found || err != nil {
		return proof, err
	}
	// The membership is asked for by a name, which the owner may have left.
	if renamed, err := s.followRename(ctx); !renamed {
		return proof, err
	}
	proof, _, err = s.membership(ctx)
	return proof, err
}

// membership has found false unless GitHub showed a membership of the organization that has the owner's id.
func (s *source) membership(ctx context.Context) (proof connection.Proof, found bool, err error) {
	var membership struct {
		State        string     `json:"state"`
		Role         string     `json:"role"`
		Organization apiAccount `json:"organization"`
	}
	_, err = s.do(ctx, call{path: "/user/memberships/orgs/" + url.PathEscape(s.connection.Owner.Login)}, &membership)
	switch kind := connection.KindOf(err); {
	case kind == connection.MissingPermission, kind == connection.SSORequired:
		return connection.MembershipHidden, false, nil
	case err != nil && kind != connection.NotFound:
		return connection.Unchecked, false, err
	case membership.Organization.ID != s.connection.Owner.ID:
		return connection.NotAdmin, false, nil
	case membership.State == "active" && membership.Role == "admin":
		return connection.Proved, true, nil
	default:
		return connection.NotAdmin, true, nil
	}
}
