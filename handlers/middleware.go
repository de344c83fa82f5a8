package handlers

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
)

const (
	maxBodyBytes        = 8 << 20
	maxWebhookBodyBytes = 25 << 20 // the most that GitHub sends

	contentSecurityPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

func securityHeaders(c echo.Context) error {
	header := c.Response().Header()
	header.Set(echo.HeaderXContentTypeOptions, "nosniff")
	header.Set(echo.HeaderCacheControl, "no-store")
	if !strings.HasPrefix(c.Request().URL.Path, "/api/") {
		header.Set(echo.HeaderContentSecurityPolicy, contentSecurityPolicy)
		header.Set(echo.HeaderReferrerPolicy, "same-origin") // one-time links are URLs
	}
	return nil
}

func rejectCrossOriginWrites(public *url.URL) (echo.HandlerFunc, error) {
	protection := http.NewCrossOriginProtection()
	if public.Host != "" {
		// A proxy may rewrite Host, which an older browser's Origin is compared with.
		if err := protection.AddTrustedOrigin(public.Scheme + "://" + public.Host); err != nil {
			return nil, err
		}
	}
	return func(c echo.Context) error {
		if protection.Check(c.Request()) != nil {
			return domain.Errorf(domain.CodeForbidden, "This request came from a page on another site.")
		}
		return nil
	}, nil
}

func limitBody(c echo.Context) error {
	request := c.Request()
	limit := bodyLimit(c)
	if request.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	request.Body = http.MaxBytesReader(c.Response().Writer, request.Body, limit)
	return nil
}

// rejectInvalidURL keeps text that PostgreSQL cannot store from reaching any store.
func rejectInvalidURL(c echo.Context) error {
	target := c.Request().URL
	query, err := url.QueryUnescape(target.RawQuery)
	if err != nil || strings.Contains(target.RawQuery, ";") || !domain.IsValidText(query) || !domain.IsValidText(target.Path) {
		// net/url would drop the bad parameter, and a report without its filter is a wrong figure.
		return domain.Errorf(domain.CodeInvalid, "The address must be percent-encoded UTF-8 with no NUL: write %% as %%25 and ; as %%3B.")
	}
	return nil
}

// inOrder returns middleware that runs each step before the handler, and rejects the request at the first error.
// They are one middleware because echo builds its chain again for every request.
func inOrder(steps ...echo.HandlerFunc) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			for _, step := range steps {
				if err := step(c); err != nil {
					return err
				}
			}
			return next(c)
		}
	}
}
