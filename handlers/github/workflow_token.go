package github

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/idtoken"
)

// keysWait leaves the action time to hear why it failed.
const keysWait = 1500 * time.Millisecond

var errNotAWorkflow = refuseToken("The token does not name a repository, its id and its owner's id. Send the OIDC token of a GitHub Actions job.")

// TokenVerifier checks the OIDC tokens that GitHub Actions gives to jobs.
type TokenVerifier struct {
	tokens   *idtoken.Verifier
	issuer   string
	audience string
	hosts    []string
}

// NewTokenVerifier returns a verifier of the tokens that a GitHub issues for this server's public address. It calls nothing yet.
func NewTokenVerifier(issuer, apiURL, publicURL string, now domain.Clock) *TokenVerifier {
	audience, _ := normalizeURL(publicURL) // an address that cannot be read matches no token
	return &TokenVerifier{tokens: idtoken.NewVerifier(issuer, keysWait, now), issuer: issuer, audience: audience, hosts: hostsOf(issuer, apiURL)}
}

// Verify returns the workflow that a token was issued to.
func (v *TokenVerifier) Verify(ctx context.Context, raw string) (account.Workflow, error) {
	token, err := v.tokens.Verify(ctx, raw)
	if err != nil {
		return account.Workflow{}, v.explain(err)
	}
	if !slices.ContainsFunc(token.Audience, v.isAudience) {
		return account.Workflow{}, refuseToken(
			"The token's audience is not this server's public address, %s. Use that address as the action's api-url, or correct --public-url.", v.audience)
	}

	// GitHub writes ids as text, which a json.Number takes as well as a number.
	var claims struct {
		Repository   string      `json:"repository"`
		RepositoryID json.Number `json:"repository_id"`
		OwnerID      json.Number `json:"repository_owner_id"`
	}
	if token.Claims(&claims) != nil {
		return account.Workflow{}, errNotAWorkflow
	}
	repository := settings.CleanRepository(domain.Normalize(claims.Repository))
	repositoryID, repositoryErr := claims.RepositoryID.Int64()
	ownerID, ownerErr := claims.OwnerID.Int64()
	if repository == "" || repositoryErr != nil || ownerErr != nil || min(repositoryID, ownerID) <= 0 {
		return account.Workflow{}, errNotAWorkflow
	}
	return account.Workflow{OwnerID: ownerID, RepositoryID: repositoryID, Repository: repository, Hosts: v.hosts}, nil
}

func (v *TokenVerifier) isAudience(audience string) bool {
	normal, ok := normalizeURL(audience)
	return ok && normal == v.audience
}

// explain quotes nothing from the token, which anyone may have written.
func (v *TokenVerifier) explain(err error) error {
	switch {
	case errors.Is(err, idtoken.ErrMalformed):
		return refuseToken("The token is not an OIDC token from GitHub. Send the value that ACTIONS_ID_TOKEN_REQUEST_URL answers with.")
	case errors.Is(err, idtoken.ErrOtherIssuer):
		return refuseToken("The token's issuer is not %s. If your GitHub has another, start the server with it as --github-oidc-issuer.", v.issuer)
	case errors.Is(err, idtoken.ErrExpired):
		return refuseToken("The token has expired. Ask GitHub for a new one. If it was new, check the server's clock.")
	case errors.Is(err, idtoken.ErrUnverified):
		return refuseToken("The token's signature is not the issuer's, or it is not valid yet. Ask GitHub for a new one, and check the server's clock.")
	case errors.Is(err, idtoken.ErrUnavailable):
		message := "The token could not be checked, because the keys of " + v.issuer + " could not be fetched. Try again shortly. " +
			"If this lasts, check that the server can reach that address."
		return &domain.Error{Code: domain.CodeUnavailable, Message: message, Cause: err}
	default:
		return err
	}
}

func refuseToken(format string, args ...any) error {
	return domain.Errorf(domain.CodeUnauthenticated, format, args...)
}
