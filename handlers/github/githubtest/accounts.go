package githubtest

import (
	"cmp"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// account is a user or an organization.
type account struct {
	login    string
	id       int64
	personal bool
}

func (a account) is(login string) bool {
	return strings.EqualFold(a.login, login)
}

func (a account) isOrganization(login string) bool {
	return !a.personal && a.is(login)
}

func (a account) kind() string {
	if a.personal {
		return "User"
	}
	return "Organization"
}

// RenameOwner keeps the account's id. Its old name then answers 404 or, if it is taken, lists a stranger's public repository.
func (s *Server) RenameOwner(login string, isOldNameTaken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if isOldNameTaken {
		s.stranger = account{login: s.owner.login, id: s.nextID()}
	}
	s.owner.login = login
	for _, r := range s.repositories {
		r.cached = nil
	}
}

func (s *Server) viewer(r *request) account {
	if s.owner.is(r.token.User) {
		return s.owner
	}
	return account{login: r.token.User, id: int64(crc32.ChecksumIEEE([]byte(r.token.User))), personal: true}
}

func (s *Server) getViewer(r *request) answer {
	return ok(s.viewer(r).profile(r.site))
}

func (s *Server) getUser(r *request) answer {
	for _, a := range []account{s.owner, s.viewer(r)} {
		if a.is(r.PathValue("username")) {
			return ok(a.profile(r.site))
		}
	}
	return notFound()
}

func (s *Server) getAccountByID(r *request) answer {
	if r.PathValue("account_id") != strconv.FormatInt(s.owner.id, 10) {
		return notFound()
	}
	return ok(s.owner.profile(r.site))
}

func (s *Server) getOrganization(r *request) answer {
	if !s.owner.isOrganization(r.PathValue("org")) {
		return notFound()
	}
	return ok(with(s.owner.organization(r.site), object{
		"type": s.owner.kind(), "html_url": r.web + "/" + s.owner.login,
		"has_organization_projects": false, "has_repository_projects": false,
		"public_repos": 0, "public_gists": 0, "followers": 0, "following": 0,
		"created_at": longAgo, "updated_at": longAgo, "archived_at": nil,
	}))
}

func (s *Server) getMembership(r *request) answer {
	if slices.Contains(r.token.Lacks, Members) {
		return failure(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	organization, role, state := s.owner, cmp.Or(r.token.Role, "admin"), "active"
	if s.stranger.isOrganization(r.PathValue("org")) {
		// The token's user is the one who took the owner's former name.
		organization, role = s.stranger, "admin"
	}
	if !organization.isOrganization(r.PathValue("org")) || role == "none" {
		return notFound()
	}
	if role == "invited" {
		role, state = "admin", "pending"
	}

	url := r.api + "/orgs/" + organization.login
	return ok(object{
		"state": state, "role": role,
		"url": url + "/memberships/" + r.token.User, "organization_url": url,
		"organization": organization.organization(r.site), "user": s.viewer(r).summary(r.site),
	})
}

// summary is how an account appears inside other things.
func (a account) summary(at site) object {
	url := at.api + "/users/" + a.login
	user := object{
		"login": a.login, "id": a.id, "node_id": nodeID("U", a.id), "type": a.kind(), "site_admin": false,
		"url": url, "html_url": at.web + "/" + a.login, "gravatar_id": "",
	}
	return withLinks(user, url, "avatar events followers following gists organizations received_events repos starred subscriptions")
}

func (a account) profile(at site) object {
	return with(a.summary(at), object{
		"user_view_type": "public", "name": nil, "bio": nil, "blog": "", "company": nil, "email": nil, "hireable": nil, "location": nil,
		"followers": 0, "following": 0, "public_gists": 0, "public_repos": 0, "created_at": longAgo, "updated_at": longAgo,
	})
}

func (a account) organization(at site) object {
	url := at.api + "/orgs/" + a.login
	organization := object{"login": a.login, "id": a.id, "node_id": nodeID("O", a.id), "url": url, "description": nil}
	return withLinks(organization, url, "avatar events hooks issues members public_members repos")
}

func with(base, more object) object {
	maps.Copy(base, more)
	return base
}

// withLinks adds the many addresses that GitHub's answers must have and that AutoPilot never follows.
func withLinks(base object, url, names string) object {
	for name := range strings.FieldsSeq(names) {
		base[name+"_url"] = url + "/" + name
	}
	return base
}
