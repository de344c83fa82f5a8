package connection

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Proof is whether a connection's credentials show that its organization controls the owner. The values are stored.
type Proof string

// The results of asking GitHub.
const (
	Unchecked        Proof = ""
	Proved           Proof = "proved"            // the App is installed on the owner, or the token's user is or administers it
	NotAdmin         Proof = "not_admin"         // the token's user does neither
	MembershipHidden Proof = "membership_hidden" // the token may not read its user's role
	Lapsed           Proof = "lapsed"            // GitHub has stopped accepting the credentials
)

var errEarlierClaimUnchecked = domain.Errorf(domain.CodeUnavailable,
	"An earlier connection to this account on GitHub has yet to be checked, so nothing was changed. Try again in a few minutes.")

// OwnerKey identifies an account among those of every GitHub.
type OwnerKey struct {
	APIURL string
	ID     int64
}

func (c Connection) ownerKey() OwnerKey {
	return OwnerKey{APIURL: c.APIURL, ID: c.Owner.ID}
}

// Claim is an organization's place in the line for an owner. The first in line holds the owner, and the rest move up when its
// proof ends. Only a connection that is older than claims has one that is not proved, until Sync has checked it.
type Claim struct {
	Org    account.Organization
	At     time.Time
	Proved bool
}

// ClaimReader reads the claims of all organizations.
type ClaimReader interface {
	// Claims returns those to one owner, the earliest first.
	Claims(ctx context.Context, owner OwnerKey) ([]Claim, error)
}

// ClaimWriter changes an organization's one claim.
type ClaimWriter interface {
	// LockOwner excludes other organizations' claims to an owner until the transaction ends.
	LockOwner(ctx context.Context, owner OwnerKey) error
	SaveClaim(ctx context.Context, owner OwnerKey, claim Claim) error
	DeleteClaim(ctx context.Context) error
}

// Holder returns the organization that holds an owner on this server's GitHub. It checks no caller, because it serves to find one.
func (s *Service) Holder(ctx context.Context, ownerID int64) (org account.Organization, found bool, err error) {
	claims, err := s.store.Claims(ctx, OwnerKey{APIURL: s.apiURL(), ID: ownerID})
	if err != nil || len(claims) == 0 || !claims[0].Proved {
		return account.Organization{}, false, err
	}
	return claims[0].Org, true, nil
}

// HasConnections reports whether any organization is connected to this server's GitHub.
func (s *Service) HasConnections(ctx context.Context) (bool, error) {
	return s.store.HasConnections(ctx, s.apiURL())
}

// claimOwner is saveClaim for new credentials, which are refused if they would have to wait in line.
func (s *Service) claimOwner(ctx context.Context, tx Tx, c Connection) error {
	ahead, err := s.saveClaim(ctx, tx, c, c.Progress.Proof)
	switch {
	case err != nil || len(ahead) == 0:
		return err
	case anyProved(ahead):
		return domain.Errorf(domain.CodeConflict,
			"Another organization on this server already holds %s, so nothing was changed. Disconnect it there first. "+
				"To only import its jobs, use the token of someone who does not administer it.", c.Owner.Login)
	default:
		return errEarlierClaimUnchecked
	}
}

// saveClaim makes the organization's claim agree with its proof, and returns the claims that are ahead of it.
// A claim to the same owner keeps its place.
func (s *Service) saveClaim(ctx context.Context, tx Tx, c Connection, proof Proof) (ahead []Claim, err error) {
	if proof != Proved {
		return nil, tx.DeleteClaim(ctx)
	}
	if err := tx.LockOwner(ctx, c.ownerKey()); err != nil {
		return nil, err
	}
	claims, err := tx.Claims(ctx, c.ownerKey())
	if err != nil {
		return nil, err
	}

	claim := Claim{At: s.now(), Proved: true}
	ahead = claimsAhead(claims, c.OrgID)
	switch {
	case len(ahead) < len(claims):
		claim.At = claims[len(ahead)].At
	case len(ahead) > 0:
		// Servers' clocks differ, and a slow one must not put a claim ahead of the holder's.
		claim.At = domain.Later(claim.At, ahead[len(ahead)-1].At.Add(time.Millisecond))
	}
	return ahead, tx.SaveClaim(ctx, c.ownerKey(), claim)
}

// claimsAhead returns the claims before an organization's, or all of them if it has none.
func claimsAhead(claims []Claim, orgID string) []Claim {
	if i := slices.IndexFunc(claims, func(claim Claim) bool { return claim.Org.ID == orgID }); i >= 0 {
		return claims[:i]
	}
	return claims
}

func anyProved(claims []Claim) bool {
	return slices.ContainsFunc(claims, func(claim Claim) bool { return claim.Proved })
}
