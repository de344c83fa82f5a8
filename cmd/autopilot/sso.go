package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/cmd/autopilot/app"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/sso"
)

// defaultGroupsClaim also stands in for an empty name, under which everyone would seem to have left their groups.
const defaultGroupsClaim = "groups"

type ssoFlags struct {
	Issuer         string        `name:"oidc-issuer" help:"Turn on single sign-on, with this OpenID Connect provider." placeholder:"URL"`
	ClientID       string        `name:"oidc-client-id" help:"This server's client id at the provider." placeholder:"ID"`
	ClientSecret   string        `name:"oidc-client-secret" help:"Its secret. Pass it in the environment, so that ps does not show it." placeholder:"SECRET"`
	Map            []string      `name:"oidc-map" help:"Give a role at every sign-in, as group:NAME=ORG:ROLE or domain:DOMAIN=ORG:ROLE. Repeatable, or separated by semicolons." sep:"none" placeholder:"MAPPING"`
	GroupsClaim    string        `name:"oidc-groups-claim" help:"The claim that lists a person's groups." default:"${groups_claim}"`
	Scopes         []string      `name:"oidc-scopes" help:"Scopes to ask for besides openid and email." placeholder:"SCOPE"`
	SignInLifetime time.Duration `name:"oidc-sign-in-lifetime" help:"How long a single sign-on lasts before the provider is asked again." default:"12h"`
	NoPasswords    bool          `help:"Let people in only by single sign-on."`
}

// ssoSetup is what the flags ask for. It is zero if single sign-on is off.
type ssoSetup struct {
	provider sso.Config
	options  account.SSOOptions
}

func (f ssoFlags) parseSSO() (setup ssoSetup, err error) {
	for _, text := range strings.FieldsFunc(strings.Join(f.Map, ";"), func(r rune) bool { return r == ';' || r == '\n' }) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		mapping, err := account.ParseMapping(text)
		if err != nil {
			return ssoSetup{}, fmt.Errorf("--oidc-map: %w", err)
		}
		setup.options.Mappings = append(setup.options.Mappings, mapping)
	}
	setup.options.PasswordsOff = f.NoPasswords
	setup.options.SignInLifetime = f.SignInLifetime

	setup.provider = sso.Config{
		ClientID:     strings.TrimSpace(f.ClientID),
		ClientSecret: strings.TrimSpace(f.ClientSecret),
		Scopes:       domain.SplitList(strings.Join(f.Scopes, " ")),
	}
	if slices.ContainsFunc(setup.options.Mappings, func(m account.Mapping) bool { return m.Group != "" }) {
		setup.provider.GroupsClaim = cmp.Or(strings.TrimSpace(f.GroupsClaim), defaultGroupsClaim)
	}

	hasIssuer := strings.TrimSpace(f.Issuer) != ""
	switch {
	case !hasIssuer && (setup.provider.ClientID != "" || setup.options.Mappings != nil || f.NoPasswords):
		return ssoSetup{}, errors.New("--oidc-client-id, --oidc-map and --no-passwords need --oidc-issuer")
	case !hasIssuer:
		return ssoSetup{}, nil
	case setup.provider.ClientID == "":
		return ssoSetup{}, errors.New("--oidc-issuer needs --oidc-client-id")
	case f.SignInLifetime < time.Minute || f.SignInLifetime > account.SignInLifetime:
		return ssoSetup{}, errors.New("--oidc-sign-in-lifetime must be from 1m to 720h")
	}
	if setup.provider.Issuer, err = sso.ParseIssuer(f.Issuer); err != nil {
		return ssoSetup{}, fmt.Errorf("--oidc-issuer: %w", err)
	}
	return setup, nil
}

func (s ssoSetup) enable(ctx context.Context, a *app.App) error {
	if s.provider.Issuer == "" {
		return nil
	}
	s.options.Provider = sso.NewProvider(s.provider, a.Workers, a.Now)
	return a.Accounts.SSO.Enable(ctx, s.options)
}
