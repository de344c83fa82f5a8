// Package sso signs people in at an OpenID Connect provider, by the authorization code flow with PKCE.
package sso

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/background"
	"autopilot/domain/cache"
	"autopilot/handlers/idtoken"
)

const (
	// identifyTimeout covers every call that one sign-in makes.
	identifyTimeout = 10 * time.Second
	// maxIdentifying keeps a provider that hangs from tying up the request slots that pages share.
	maxIdentifying = 32
)

// Config is how this server is registered at the provider.
type Config struct {
	Issuer       string
	ClientID     string
	ClientSecret string   // empty for a public client
	Scopes       []string // to ask for besides openid and email
	GroupsClaim  string   // empty if no mapping needs groups
}

// Provider is an account.IdentityProvider. It calls nothing until someone signs in.
type Provider struct {
	config    Config
	now       domain.Clock
	endpoints *cache.Cache[string, endpoints]
	slots     chan struct{}
}

// NewProvider returns the Provider that config names.
func NewProvider(config Config, workers *background.Group, now domain.Clock) *Provider {
	p := &Provider{config: config, now: now, slots: make(chan struct{}, maxIdentifying)}
	p.endpoints = cache.New(workers, now, cache.Options{MaxAge: 10 * time.Minute, MissWait: 5 * time.Second}, p.discover)
	return p
}

// endpoints are what discovery found.
type endpoints struct {
	oauth       oauth2.Config
	userInfoURL string
	tokens      *idtoken.Verifier
}

func (p *Provider) discover(ctx context.Context, issuer string) (endpoints, error) {
	document, err := idtoken.Discover(ctx, issuer)
	if err != nil {
		return endpoints{}, err
	}
	// The document decides whether the issuer ends in a slash, which is easily lost or added in typing.
	if named, err := ParseIssuer(document.Issuer); err != nil || named != issuer {
		return endpoints{}, fmt.Errorf("the discovery document is of the issuer %q", domain.Truncate(document.Issuer, 200))
	}
	if !isSecure(document.AuthorizationURL) || !isSecure(document.TokenURL) {
		return endpoints{}, errors.New("the discovery document lacks an https address for authorization or for tokens")
	}

	scopes := append([]string{oidc.ScopeOpenID, "email"}, p.config.Scopes...)
	if p.config.GroupsClaim != "" && slices.Contains(document.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	// Left to itself the library would try both styles, and the first try can use the code up.
	style := oauth2.AuthStyleInHeader
	if p.config.ClientSecret == "" || slices.Contains(document.TokenAuthMethods, "client_secret_post") && !slices.Contains(document.TokenAuthMethods, "client_secret_basic") {
		style = oauth2.AuthStyleInParams
	}
	return endpoints{
		oauth: oauth2.Config{
			ClientID:     p.config.ClientID,
			ClientSecret: p.config.ClientSecret,
			Endpoint:     oauth2.Endpoint{AuthURL: document.AuthorizationURL, TokenURL: document.TokenURL, AuthStyle: style},
			Scopes:       scopes,
		},
		userInfoURL: document.UserInfoURL,
		tokens:      idtoken.NewVerifier(document.Issuer, identifyTimeout, p.now),
	}, nil
}

func (p *Provider) endpointsFor(ctx context.Context, challenge account.Challenge) (endpoints, error) {
	found, err := p.endpoints.Get(ctx, p.config.Issuer)
	if err != nil {
		return endpoints{}, unavailable(ctx, err)
	}
	found.oauth.RedirectURL = challenge.RedirectURL
	return found, nil
}

func (p *Provider) AuthorizationURL(ctx context.Context, challenge account.Challenge) (string, error) {
	at, err := p.endpointsFor(ctx, challenge)
	if err != nil {
		return "", err
	}
	return at.oauth.AuthCodeURL(challenge.State, oidc.Nonce(challenge.Nonce), oauth2.S256ChallengeOption(challenge.Verifier)), nil
}

func (p *Provider) Identify(ctx context.Context, challenge account.Challenge, code string) (account.Identity, error) {
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	default:
		return account.Identity{}, unavailable(ctx, errors.New("too many sign-ins are waiting for it"))
	}
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()

	at, err := p.endpointsFor(ctx, challenge)
	if err != nil {
		return account.Identity{}, err
	}
	grant, err := at.redeem(ctx, challenge, code)
	if err != nil {
		return account.Identity{}, err
	}
	token, err := at.verify(ctx, grant, challenge)
	if err != nil {
		return account.Identity{}, err
	}
	return p.identityOf(ctx, at, token, grant.AccessToken)
}

func (at endpoints) redeem(ctx context.Context, challenge account.Challenge, code string) (*oauth2.Token, error) {
	grant, err := at.oauth.Exchange(context.WithValue(ctx, oauth2.HTTPClient, idtoken.Client), code, oauth2.VerifierOption(challenge.Verifier))
	// The library's error quotes the whole answer, which is not for a log or a page.
	refusal, isRefusal := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case isRefusal && refusal.Response.StatusCode >= http.StatusInternalServerError:
		return nil, unavailable(ctx, fmt.Errorf("redeem the code: status %d", refusal.Response.StatusCode))
	case isRefusal && refusal.ErrorCode == "invalid_grant":
		return nil, domain.Errorf(domain.CodeUnauthenticated, "That sign-in was already used, or took too long. Try again.")
	case isRefusal:
		return nil, refuse(ctx, "it refused this server's client id or secret, with status %d and the code %q", refusal.Response.StatusCode, domain.Truncate(refusal.ErrorCode, 60))
	case err != nil:
		return nil, unavailable(ctx, fmt.Errorf("redeem the code: %w", err))
	}
	return grant, nil
}

func (at endpoints) verify(ctx context.Context, grant *oauth2.Token, challenge account.Challenge) (*oidc.IDToken, error) {
	raw, _ := grant.Extra("id_token").(string)
	token, err := at.tokens.Verify(ctx, raw)
	if errors.Is(err, idtoken.ErrUnavailable) || ctx.Err() != nil {
		return nil, unavailable(ctx, errors.Join(err, ctx.Err()))
	}
	if err != nil {
		return nil, refuse(ctx, "%v", err)
	}

	var party struct {
		ClientID string `json:"azp"`
	}
	clientID := at.oauth.ClientID
	switch {
	case token.Claims(&party) != nil, !slices.Contains(token.Audience, clientID), party.ClientID != "" && party.ClientID != clientID:
		return nil, refuse(ctx, "the token is meant for another client")
	case subtle.ConstantTimeCompare([]byte(token.Nonce), []byte(challenge.Nonce)) != 1:
		return nil, refuse(ctx, "the token is from another sign-in")
	case token.Subject == "" || !domain.IsValidText(token.Subject):
		return nil, refuse(ctx, "the token names nobody")
	}
	return token, nil
}

// refuse logs too, because only the operator can mend what it reports.
func refuse(ctx context.Context, format string, args ...any) error {
	cause := fmt.Sprintf(format, args...)
	slog.WarnContext(ctx, "refused a single sign-on", "cause", cause)
	return domain.Errorf(domain.CodeUnauthenticated, "Your identity provider's answer was not accepted: %s. If this goes on, tell whoever runs this server.", cause)
}

func unavailable(ctx context.Context, cause error) error {
	slog.WarnContext(ctx, "could not use the identity provider", "error", cause)
	return domain.Errorf(domain.CodeUnavailable, "Your identity provider cannot be reached. Try again shortly; this server's log has the cause. API keys still work.")
}
