// Package idtoken verifies the ID tokens of one OpenID Connect issuer.
package idtoken

import (
	"context"
	"errors"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"autopilot/domain"
)

// Why a token is refused. The caller words each, since the fix depends on where the token came from.
var (
	ErrMalformed   = errors.New("the token is not a JWT signed with a private key")
	ErrOtherIssuer = errors.New("the token is from another issuer")
	ErrUnverified  = errors.New("the token was not signed by the issuer, or is not valid yet")
	ErrExpired     = errors.New("the token has expired")
	// ErrUnavailable says nothing about the token.
	ErrUnavailable = errors.New("the issuer's keys could not be fetched")
)

// algorithms leaves out those with a shared secret, for which a public key could be passed off as the secret.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

// Verifier checks a token's issuer, signature and times. It calls the issuer only once a token needs a key that it lacks.
type Verifier struct {
	issuer string
	keys   *keyCache
	now    domain.Clock
}

// NewVerifier returns a Verifier for an issuer, spelled as its tokens spell it. A token waits for the issuer's keys for as long
// as wait. The fetch then goes on, so that a slow issuer fails only the first callers.
func NewVerifier(issuer string, wait time.Duration, now domain.Clock) *Verifier {
	return &Verifier{issuer: issuer, keys: newKeyCache(issuer, wait, now), now: now}
}

// Verify leaves it to the caller to check the audience.
func (v *Verifier) Verify(ctx context.Context, raw string) (*oidc.IDToken, error) {
	// The library's errors cannot be told apart, so the token is read once before it is verified. That reading only ever refuses.
	unverified, err := jwt.ParseSigned(raw, algorithms)
	var claims jwt.Claims
	if err != nil || unverified.UnsafeClaimsWithoutVerification(&claims) != nil {
		return nil, ErrMalformed
	}
	if claims.Issuer != v.issuer {
		return nil, ErrOtherIssuer
	}

	keys, err := v.keys.find(ctx, unverified.Headers[0].KeyID)
	if err != nil {
		return nil, err
	}
	config := &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: []string{unverified.Headers[0].Algorithm}, Now: v.now}
	token, err := oidc.NewVerifier(v.issuer, &oidc.StaticKeySet{PublicKeys: keys}, config).Verify(ctx, raw)
	if _, isExpired := errors.AsType[*oidc.TokenExpiredError](err); isExpired {
		return nil, ErrExpired
	}
	if err != nil {
		return nil, ErrUnverified
	}
	return token, nil
}
