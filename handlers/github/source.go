package github

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"autopilot/domain/ci/connection"
)

const (
	pageSize      = 100
	smallPageSize = 10
	// maxPages ends a list that never does.
	maxPages = 1000

	// A user's token shares its rate limit with all else that the user does, so one part in reserveDivisor is left unused,
	// until reserveRelease before the limit is renewed anyway.
	reserveDivisor = 5
	reserveRelease = time.Minute
)

// source makes the calls of one connection. It is not safe for concurrent use, since GitHub asks for one call at a time.
type source struct {
	client     *Client
	connection connection.Connection
	last       answer
	expiresAt  time.Time
	// installationID is of the token in use. It is not the connection's if the App has since been installed again.
	installationID int64
}

// Open returns the Source of a connection, which must have been made with this Client's address.
func (c *Client) Open(conn connection.Connection) connection.Source {
	return &source{client: c, connection: conn}
}

// do is Client.do with the connection's credentials.
func (s *source) do(ctx context.Context, call call, result any) (answer, error) {
	a, err := s.doOnce(ctx, call, result)
	if s.connection.App == nil {
		return a, err
	}

	// GitHub can end an installation's token early. Asking for another either works or tells why.
	if a.status == http.StatusUnauthorized {
		s.client.tokens.Remove(s.connection.ID)
		a, err = s.doOnce(ctx, call, result)
	}
	if connection.KindOf(err) == connection.TokenRefused {
		return a, new(appRefused)
	}
	return a, err
}

func (s *source) doOnce(ctx context.Context, call call, result any) (a answer, err error) {
	call.bearer = s.connection.Token
	if s.connection.App != nil {
		token, err := s.client.installationToken(ctx, s.connection)
		if err != nil {
			return a, err
		}
		call.bearer = token.Token
		s.installationID = token.installationID
	}

	a, err = s.client.do(ctx, call, result)
	s.last = a
	for _, layout := range []string{"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 MST"} {
		if at, err := time.Parse(layout, a.header.Get("GitHub-Authentication-Token-Expiration")); err == nil {
			s.expiresAt = at.UTC()
		}
	}
	return a, err
}

// eachPage passes the pages of a list to visit, until that reports false.
func eachPage[Page any](ctx context.Context, s *source, path string, query url.Values, visit func(Page) bool) error {
	if !query.Has("per_page") {
		query.Set("per_page", strconv.Itoa(pageSize))
	}
	for range maxPages {
		var page Page
		a, err := s.do(ctx, call{path: path, query: query}, &page)
		if err != nil {
			return err
		}

		next := a.nextPage()
		if !visit(page) || next == nil {
			return nil
		}
		maps.Copy(query, next)
	}
	return unreachable(errUnreadable)
}

func (s *source) Pause() error {
	remaining, err := strconv.Atoi(s.last.header.Get("X-RateLimit-Remaining"))
	wait := s.last.untilReset(s.client.now())
	limit, _ := strconv.Atoi(s.last.header.Get("X-RateLimit-Limit")) // without it there is no reserve
	isKnown := err == nil && wait > 0

	switch {
	case isKnown && remaining <= 0:
		return &connection.Problem{Kind: connection.RateLimited, Message: "Waiting for GitHub's rate limit.", RetryAfter: wait}
	case isKnown && s.connection.App == nil && remaining <= limit/reserveDivisor && wait > reserveRelease:
		message := "Waiting for GitHub's rate limit, and leaving the rest of it to the token's owner."
		return &connection.Problem{Kind: connection.RateLimited, Message: message, RetryAfter: wait}
	default:
		return nil
	}
}

func (s *source) TokenExpiry() time.Time {
	return s.expiresAt
}

// kindOf returns "" for anything but a problem.
// distinct drops repeats, which a list has if it grows while it is being paged through.
func distinct[T any](items []T, idOf func(T) int64) []T {
	seen := make(map[int64]bool, len(items))
	var kept []T
	for _, item := range items {
		if id := idOf(item); !seen[id] {
			seen[id] = true
			kept = append(kept, item)
		}
	}
	return kept
}
