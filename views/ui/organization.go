package ui

import (
	"context"
	"net/url"
	"strings"
)

// OrganizationParam is the query parameter by which an address names its organization.
const OrganizationParam = "org"

type organizationKey struct{}

// WithOrganization returns the context in which a page of an organization is rendered.
func WithOrganization(ctx context.Context, orgID string) context.Context {
	return context.WithValue(ctx, organizationKey{}, orgID)
}

func organizationOf(ctx context.Context) string {
	orgID, _ := ctx.Value(organizationKey{}).(string)
	return orgID
}

// Href returns an address on this server, under the public path and made to name the page's organization. Every link goes
// through it, once, and a test fails for one that does not. Any other address is returned as it is.
func Href(ctx context.Context, address string) string {
	return Public(ctx, nameOrganization(ctx, address))
}

func nameOrganization(ctx context.Context, address string) string {
	parsed, err := url.Parse(address)
	orgID := organizationOf(ctx)
	if err != nil || orgID == "" || parsed.Host != "" || !strings.HasPrefix(parsed.Path, "/") {
		return address
	}

	query := parsed.Query()
	if !query.Has(OrganizationParam) {
		query.Set(OrganizationParam, orgID)
	}
	parsed.RawQuery = query.Encode()
	return parsed.String()
}
