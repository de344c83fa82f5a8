package github

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

const (
	// verifyTimeout leaves time to answer the admin who is waiting.
	verifyTimeout = 12 * time.Second
	maxTextBytes  = 1024
)

type apiAccount struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

func (a apiAccount) toAccount() connection.Account {
	return connection.Account{ID: a.ID, Login: domain.Truncate(a.Login, maxTextBytes), Organization: a.Type == "Organization"}
}

type apiRepository struct {
	repository
	Owner    apiAccount `json:"owner"`
	HTMLURL  string     `json:"html_url"`
	PushedAt time.Time  `json:"pushed_at"`
	Archived bool       `json:"archived"`
}

// VerifyToken checks that a token can list an owner's repositories, and returns that owner.
func (c *Client) VerifyToken(ctx context.Context, login string, token connection.Secret) (connection.Account, error) {
	ctx, cancel := context.WithTimeout(ctx, verifyTimeout)
	defer cancel()

	s := &source{client: c, connection: connection.Connection{Token: token}}
	owner, err := s.findAccount(ctx, login)
	if err == nil {
		s.connection.Owner = owner
		err = s.Ping(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return owner, unreachable(err)
	}
	return owner, err
}

func (s *source) findAccount(ctx context.Context, login string) (connection.Account, error) {
	found := apiAccount{Login: login, Type: "Organization"}
	_, err := s.do(ctx, call{path: "/orgs/" + url.PathEscape(login)}, &found)
	if connection.KindOf(err) == connection.NotFound {
		found.Type = "User"
		_, err = s.do(ctx, call{path: "/users/" + url.PathEscape(login)}, &found)
	}
	return found.toAccount(), err
}

// repositoriesPath returns the list that has the owner's private repositories.
func (s *source) repositoriesPath() string {
	switch {
	case s.connection.App != nil:
		return "/installation/repositories"
	case s.connection.Owner.Organization:
		return "/orgs/" + url.PathEscape(s.connection.Owner.Login) + "/repos"
	default:
		return "/user/repos"
	}
}

func (s *source) Ping(ctx context.Context) error {
	_, err := s.do(ctx, call{path: s.repositoriesPath(), query: url.Values{"per_page": {"1"}}}, nil)
	if connection.KindOf(err) != connection.NotFound {
		return err
	}
	// An answer under the owner's new name serves as well.
	if renamed, renameErr := s.followRename(ctx); renamed || renameErr != nil {
		return renameErr
	}
	return err
}

// followRename looks the owner up by its id, and reports whether its login has changed.
func (s *source) followRename(ctx context.Context) (renamed bool, err error) {
	owner := &s.connection.Owner
	var found apiAccount
	_, err = s.do(ctx, call{path: "/user/" + strconv.FormatInt(owner.ID, 10)}, &found)
	if kind := connection.KindOf(err); kind == connection.NotFound || kind == connection.MissingPermission {
		return false, nil
	}
	login := found.toAccount().Login
	if err != nil || found.ID != owner.ID || login == owner.Login {
		return false, err
	}
	owner.Login = login
	return true, nil
}

func (s *source) Repositories(ctx context.Context) (connection.Listing, error) {
	listing, err := s.listRepositories(ctx)
	// An old name is unknown to GitHub, or has passed to a stranger, none of whose repositories are kept.
	if mayBeRenamed := connection.KindOf(err) == connection.NotFound || err == nil && len(listing.Repositories) == 0; !mayBeRenamed {
		return listing, err
	}
	switch renamed, renameErr := s.followRename(ctx); {
	case renameErr != nil:
		return listing, renameErr
	case renamed:
		return s.listRepositories(ctx)
	default:
		return listing, err
	}
}

func (s *source) listRepositories(ctx context.Context) (listing connection.Listing, err error) {
	owner := &s.connection.Owner
	add := func(page []apiRepository) bool {
		listing.LacksScope = listing.LacksScope || s.last.lacksRepoScope()
		listing.LacksSSO = listing.LacksSSO || s.last.omitsForSSO(owner.ID)
		for _, r := range page {
			if r.Owner.ID == owner.ID {
				owner.Login = r.Owner.toAccount().Login
				listing.Repositories = append(listing.Repositories, s.toRepository(r))
			}
		}
		return true
	}

	switch {
	case s.connection.App != nil:
		type page struct {
			Repositories []apiRepository `json:"repositories"`
		}
		err = eachPage(ctx, s, s.repositoriesPath(), url.Values{}, func(p page) bool { return add(p.Repositories) })
	case owner.Organization:
		err = eachPage(ctx, s, s.repositoriesPath(), url.Values{}, add)
	default:
		err = eachPage(ctx, s, s.repositoriesPath(), url.Values{"affiliation": {"owner,collaborator"}}, add)
		if err == nil && len(listing.Repositories) == 0 {
			// The token is a stranger's, which can still read what is public.
			err = eachPage(ctx, s, "/users/"+url.PathEscape(owner.Login)+"/repos", url.Values{}, add)
		}
	}

	listing.Repositories = distinct(listing.Repositories, func(r connection.Repository) int64 { return r.ID })
	listing.Login = owner.Login
	listing.InstallationID = s.installationID
	return listing, err
}

// lacksRepoScope reports whether the answer is to a classic token without that scope. Only those get the header, which may be empty.
func (a answer) lacksRepoScope() bool {
	scopes := a.header.Values("X-OAuth-Scopes")
	return len(scopes) > 0 && !listHas(scopes[0], "repo")
}

// omitsForSSO reports whether a list leaves out what belongs to an account, because the token is not authorized for it.
func (a answer) omitsForSSO(accountID int64) bool {
	header := a.header.Get("X-GitHub-SSO")
	_, ids, isNamed := strings.Cut(header, "organizations=")
	return strings.HasPrefix(header, "partial-results") && (!isNamed || listHas(ids, strconv.FormatInt(accountID, 10)))
}

func listHas(commaSeparated, item string) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(commaSeparated, " ", ""), ","), item)
}

func (s *source) toRepository(r apiRepository) connection.Repository {
	repository := connection.Repository{
		ID:   r.ID,
		Name: domain.Truncate(r.FullName, maxTextBytes),
		// The address of its page has GitHub's own name for itself, even if the API is reached through a proxy or an alias.
		Host:     deliveryHost(cmp.Or(r.HTMLURL, s.client.apiURL)),
		Private:  r.Private == nil || *r.Private,
		Archived: r.Archived,
	}
	if !r.PushedAt.IsZero() {
		repository.PushedAt = r.PushedAt.UTC().Truncate(time.Second)
	}
	return repository
}

type apiHostedRunner struct {
	Name     string `json:"name"`
	Platform string `json:"platform"`
	Size     struct {
		ID       string  `json:"id"`
		Cores    int     `json:"cpu_cores"`
		MemoryGB float64 `json:"memory_gb"`
	} `json:"machine_size_details"`
	Image struct {
		ID          string `json:"id"`
		DisplayName string `json:"display_name"`
		Source      string `json:"source"`
	} `json:"image_details"`
}

// imageNames returns nothing for a custom or a partner's image, which no other provider has, whatever it is called.
func (r apiHostedRunner) imageNames() []string {
	if r.Image.Source != "github" {
		return nil
	}
	return []string{r.Image.ID, strings.Replace(r.Image.DisplayName, " Latest", "", 1)}
}

var machineByPlatform = map[string]runners.Machine{
	"linux-x64":   {OS: pricing.Linux, Arch: pricing.X64},
	"linux-arm64": {OS: pricing.Linux, Arch: pricing.ARM64},
	"win-x64":     {OS: pricing.Windows, Arch: pricing.X64},
	"win-arm64":   {OS: pricing.Windows, Arch: pricing.ARM64},
}

func (s *source) HostedRunners(ctx context.Context) (hosted []runners.HostedRunner, err error) {
	type page struct {
		Runners []apiHostedRunner `json:"runners"`
	}
	path := "/orgs/" + url.PathEscape(s.connection.Owner.Login) + "/actions/hosted-runners"
	err = eachPage(ctx, s, path, url.Values{}, func(p page) bool {
		for _, r := range p.Runners {
			if machine, known := machineByPlatform[strings.Replace(r.Platform, "windows-", "win-", 1)]; known {
				machine.Provider = runners.GitHub
				machine.VCPUs = r.Size.Cores
				machine.GPU = strings.Contains(strings.ToLower(r.Size.ID), "gpu")
				hosted = append(hosted, runners.HostedRunner{Label: r.Name, Machine: machine, MemoryGiB: r.Size.MemoryGB, ImageNames: r.imageNames()})
			}
		}
		return true
	})
	return hosted, err
}
