// Package keyless lets a workflow route with no stored secret. The workflow shows the token in which GitHub vouches for it, and gets
// a short-lived key that routes for its repository, in the organization that holds the repository's owner.
package keyless

import (
	"context"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

const (
	// keyLifetime is far more than the action needs, to allow for servers whose clocks differ.
	keyLifetime = 5 * time.Minute
	// maxTokenBytes is several times the size of GitHub's tokens.
	maxTokenBytes = 16 << 10
)

var (
	errDisabled = domain.Errorf(domain.CodeForbidden,
		"This server cannot route without a key, because it has no public address. Start it with --public-url, or give the workflow an API key.")
	// errNoHolder is the same whatever the reason, since anyone with a repository on GitHub can get it.
	errNoHolder = domain.Errorf(domain.CodeForbidden,
		"Routing without a key is not set up for this repository's owner. Under CI › Setup, connect that account "+
			"with a GitHub App or with the token of one of its owners. Or give the workflow an API key.")
	errBadKey = domain.Errorf(domain.CodeUnauthenticated, "The workflow's key is not valid, or has expired. Exchange a new token for another.")
)

// Verifier checks that GitHub issued a token to a workflow, for this server. Its errors are safe to show.
type Verifier interface {
	Verify(ctx context.Context, token string) (account.Workflow, error)
}

// Owners knows which organization holds each account on GitHub.
type Owners interface {
	HasConnections(ctx context.Context) (bool, error)
	Holder(ctx context.Context, ownerID int64) (org account.Organization, found bool, err error)
}

// Service issues and authenticates workflows' keys.
type Service struct {
	owners   Owners
	verifier Verifier
	signer   signer
	now      domain.Clock
}

// NewService returns a Service. Every server of an installation must have the same secret. With a nil verifier it issues no key.
func NewService(owners Owners, verifier Verifier, secret string, now domain.Clock) *Service {
	return &Service{owners: owners, verifier: verifier, signer: signer{secret: []byte(secret)}, now: now}
}

// Key is what a workflow routes with.
type Key struct {
	Secret     string
	Repository string
	ExpiresAt  time.Time
}

// Exchange returns a key for the workflow that a token vouches for. It checks no caller, because the token is what authenticates.
func (s *Service) Exchange(ctx context.Context, token string) (Key, error) {
	token = strings.TrimSpace(token)
	if token == "" || len(token) > maxTokenBytes {
		return Key{}, domain.Invalid("token", "must be the OIDC token that GitHub gives a job with the permission id-token: write")
	}
	if s.verifier == nil {
		return Key{}, errDisabled
	}

	// Verifying may call GitHub, which a server with no connection never does.
	connected, err := s.owners.HasConnections(ctx)
	if err != nil {
		return Key{}, err
	}
	if !connected {
		return Key{}, errNoHolder
	}

	// The token is verified before its owner is looked up, or a forged one would show which owners are held.
	workflow, err := s.verifier.Verify(ctx, token)
	if err != nil {
		return Key{}, err
	}
	org, found, err := s.owners.Holder(ctx, workflow.OwnerID)
	if err != nil {
		return Key{}, err
	}
	if !found {
		return Key{}, errNoHolder
	}

	g := grant{OrgID: org.ID, Workflow: workflow, ExpiresAt: s.now().Add(keyLifetime).UTC().Truncate(time.Second)}
	return Key{Secret: s.signer.sign(g), Repository: workflow.Repository, ExpiresAt: g.ExpiresAt}, nil
}

// Authenticate returns the workflow that a key was issued to, for as long as its organization holds the repository's owner.
func (s *Service) Authenticate(ctx context.Context, request account.KeyRequest) (account.Caller, error) {
	g, isSigned := s.signer.open(request.Secret)
	if !isSigned || !s.now().Before(g.ExpiresAt) {
		return account.Caller{}, errBadKey
	}
	org, found, err := s.owners.Holder(ctx, g.Workflow.OwnerID)
	if err != nil {
		return account.Caller{}, err
	}
	if !found || org.ID != g.OrgID {
		return account.Caller{}, errBadKey
	}
	return request.Admit(account.Caller{Org: org, Workflow: &g.Workflow})
}
