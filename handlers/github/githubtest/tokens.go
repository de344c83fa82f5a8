package githubtest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The permissions that endpoints ask for.
const (
	Actions                    = "actions"
	Contents                   = "contents"
	PullRequests               = "pull_requests"
	Workflows                  = "workflows"
	Members                    = "members"
	OrganizationAdministration = "organization_administration"
)

// Grant describes a personal access token. Its zero value is an admin's token that can read everything for good.
type Grant struct {
	User      string    // if empty, the owner of a personal account, or else "octocat"
	Role      string    // in the organization: "admin" if empty, "member", "invited" to be an admin, or "none" for an outsider
	Lacks     []string  // permissions
	Writes    []string  // the permissions that it may write with
	Only      []string  // names of the private repositories that it sees; all if nil
	Scopes    []string  // makes it a classic token, which sees private repositories only with "repo"
	LacksSSO  bool      // private repositories are left out of its lists, with a header that says so
	ExpiresAt time.Time // never if zero
}

type token struct {
	Grant
	installation *installation // nil for a personal token
}

// holder names whose rate limit the token uses.
func (t *token) holder() string {
	if t.installation != nil {
		return fmt.Sprint("installation ", t.installation.id)
	}
	return "user " + t.User
}

func (t *token) sees(repository *repository) bool {
	if repository.Public {
		return true
	}
	hasScope := t.Scopes == nil || slices.Contains(t.Scopes, "repo")
	return hasScope && !t.LacksSSO && (t.Only == nil || slices.Contains(t.Only, repository.Name))
}

// NewToken issues a personal access token.
func (s *Server) NewToken(grant Grant) string {
	secret := "github_pat_" + rand.Text()
	s.SetGrant(secret, grant)
	return secret
}

// SetGrant changes what a personal access token may do, or makes a token of any text.
func (s *Server) SetGrant(secret string, grant Grant) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if grant.User == "" {
		grant.User = "octocat"
		if s.owner.personal {
			grant.User = s.owner.login
		}
	}
	s.tokens[secret] = &token{Grant: grant}
}

// Revoke makes a token answer 401.
func (s *Server) Revoke(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	delete(s.tokens, secret)
}

// ExpireInstallationTokens ends the Apps' tokens before their hour is over. New ones can still be had.
func (s *Server) ExpireInstallationTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()

	for secret, t := range s.tokens {
		if t.installation != nil {
			delete(s.tokens, secret)
		}
	}
}

// authentication is the credential that an endpoint takes.
type authentication int

const (
	byAnyone authentication = iota
	byToken
	byUserToken
	byInstallationToken
	byApp // a JWT
)

func (s *Server) authenticate(need authentication, r *request) (refusal answer, refused bool) {
	_, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case need == byAnyone:
		return answer{}, false
	case secret == "":
		return failure(http.StatusUnauthorized, "Requires authentication"), true
	case need == byApp:
		app, err := s.verifyJWT(secret, r.now)
		if err != nil {
			return failure(http.StatusUnauthorized, err.Error()), true
		}
		r.app = app
		return answer{}, false
	}

	t := s.tokens[secret]
	if t == nil || (!t.ExpiresAt.IsZero() && !r.now.Before(t.ExpiresAt)) || (t.installation != nil && t.installation.removed) {
		return failure(http.StatusUnauthorized, "Bad credentials"), true
	}
	r.token = t
	if t.Scopes != nil {
		r.header.Set("X-OAuth-Scopes", strings.Join(t.Scopes, ", "))
	}
	if t.installation == nil && !t.ExpiresAt.IsZero() {
		r.header.Set("GitHub-Authentication-Token-Expiration", t.ExpiresAt.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	return answer{}, false
}

func (s *Server) authorize(e endpoint, r *request) (refusal answer, refused bool) {
	if r.token == nil {
		return answer{}, false
	}

	ofApp := r.token.installation != nil
	forbidden := failure(http.StatusForbidden, "Resource not accessible by personal access token")
	if ofApp {
		forbidden = failure(http.StatusForbidden, "Resource not accessible by integration")
	}
	if ofApp && r.token.installation.suspended {
		return suspended(), true
	}
	if (e.auth == byUserToken && ofApp) || (e.auth == byInstallationToken && !ofApp) {
		return forbidden, true
	}

	if name := r.PathValue("repo"); name != "" {
		r.repository = s.byName[strings.ToLower(name)]
		if !s.owner.is(r.PathValue("owner")) || r.repository == nil || !r.token.sees(r.repository) {
			return notFound(), true
		}
		if status := r.repository.denied; status != 0 {
			return failure(status, http.StatusText(status)), true
		}
	}
	if slices.Contains(r.token.Lacks, e.permission) {
		r.header.Set("X-Accepted-GitHub-Permissions", e.permission+"=read")
		return forbidden, true
	}
	if r.Method != http.MethodGet && !slices.Contains(r.token.Writes, e.permission) {
		r.header.Set("X-Accepted-GitHub-Permissions", e.permission+"=write")
		return forbidden, true
	}
	return answer{}, false
}
