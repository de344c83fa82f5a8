package sso

import (
	"context"
	"fmt"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"autopilot/domain/account"
	"autopilot/handlers/idtoken"
)

// claims are the members of an ID token, or of the answer of the user info endpoint.
type claims map[string]any

// identityOf reads the token, and asks the user info endpoint for what the token lacks. Providers differ in which has what.
func (p *Provider) identityOf(ctx context.Context, at endpoints, token *oidc.IDToken, accessToken string) (account.Identity, error) {
	var inToken, inUserInfo claims
	if err := token.Claims(&inToken); err != nil {
		return account.Identity{}, refuse(ctx, "the token's claims cannot be read")
	}
	groupsClaim := p.config.GroupsClaim
	hasEmail := inToken.text("email") != "" && (inToken["email_verified"] != nil || inToken["xms_edov"] != nil)
	lacksGroups := groupsClaim != "" && inToken[groupsClaim] == nil

	// Taking this for no groups would remove the person from their organizations.
	if elsewhere, _ := inToken["_claim_names"].(map[string]any); lacksGroups && elsewhere[groupsClaim] != nil {
		return account.Identity{}, refuse(ctx, "it left your groups out because there are too many, and must be set to send only those assigned to this application")
	}
	if (!hasEmail || lacksGroups) && isSecure(at.userInfoURL) {
		if err := idtoken.GetJSON(ctx, at.userInfoURL, accessToken, &inUserInfo); err != nil {
			return account.Identity{}, unavailable(ctx, fmt.Errorf("read the user info: %w", err))
		}
		if inUserInfo.text("sub") != token.Subject {
			return account.Identity{}, refuse(ctx, "its user info is about another person")
		}
	}

	// An address and the word that it is verified must come from the same place.
	emailSource, groupSource := inToken, inToken
	if !hasEmail && inUserInfo.text("email") != "" {
		emailSource = inUserInfo
	}
	if lacksGroups {
		groupSource = inUserInfo
	}
	return account.Identity{
		ExternalID: account.ExternalID{Issuer: token.Issuer, Subject: token.Subject},
		Email:      emailSource.text("email"),
		// Microsoft Entra has a claim of its own for this.
		EmailVerified: emailSource.isTrue("email_verified") || emailSource.isTrue("xms_edov"),
		Groups:        groupSource.list(groupsClaim),
	}, nil
}

func (c claims) text(name string) string {
	text, _ := c[name].(string)
	return text
}

// isTrue also reads a boolean that was sent as a string, as Amazon Cognito does.
func (c claims) isTrue(name string) bool {
	return c[name] == true || strings.EqualFold(c.text(name), "true")
}

// list reads an array of strings, or the single string that some providers send in place of an array of one.
func (c claims) list(name string) (texts []string) {
	items, isArray := c[name].([]any)
	if !isArray {
		items = []any{c[name]}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
