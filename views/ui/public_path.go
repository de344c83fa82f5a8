package ui

import (
	"context"
	"strings"
)

type publicPathKey struct{}

// WithPublicPath returns the context in which a page is rendered when the site is under a path, such as /autopilot.
func WithPublicPath(ctx context.Context, prefix string) context.Context {
	return context.WithValue(ctx, publicPathKey{}, prefix)
}

// Public returns an address on this server as a browser must ask for it. It is Href for what belongs to no organization,
// such as a script. Any other address is returned as it is.
func Public(ctx context.Context, address string) string {
	if !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") {
		return address
	}
	prefix, _ := ctx.Value(publicPathKey{}).(string)
	return prefix + address
}
