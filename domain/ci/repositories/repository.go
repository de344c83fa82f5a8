// Package repositories knows which repository a name stands for.
//
// A repository is its id on its host, and its name can change. Everything else in CI is stored under the repository's
// current name, so Identify, which sees every delivery and routing request, moves that data when the name changes.
// CurrentName lets a former name find it.
package repositories

import (
	"cmp"
	"context"
	"strings"
	"time"
)

// Repository is what is known of one repository.
type Repository struct {
	Name string
	ID   int64  // 0 until a sighting has it
	Host string // empty until a sighting has it

	Private *bool // nil until a sighting has it
	// VisibilityAt is the time of the event that last changed Private, so that an earlier one cannot change it back.
	VisibilityAt time.Time
}

// FormerName is a name that a repository used to have.
type FormerName struct {
	Name       string
	Repository Repository
	RenamedAt  time.Time
}

// IsEnterpriseServer reports whether a known host is a GitHub Enterprise Server, rather than a service that GitHub runs.
func IsEnterpriseServer(host string) bool {
	return host != "" && host != "github.com" && !strings.HasSuffix(host, ".ghe.com")
}

// mayBeOn reports whether the repository is on a host, or either host is unknown.
func (r Repository) mayBeOn(host string) bool {
	return r.Host == "" || host == "" || r.Host == host
}

// CurrentName returns the name under which a repository's data is stored. That is name itself, unless it is a former name
// that no other repository has taken.
func CurrentName(ctx context.Context, r Reader, name string) (string, error) {
	if name == "" {
		return "", nil
	}

	repository, _, err := findByName(ctx, r, name, "")
	return cmp.Or(repository.Name, name), err
}

// findByName returns the repository on a host that has a name or, failing that, the one that had it last.
func findByName(ctx context.Context, r Reader, name, host string) (repository Repository, found bool, err error) {
	named, err := r.RepositoriesNamed(ctx, name)
	if err != nil {
		return Repository{}, false, err
	}
	for _, repository := range named {
		if repository.mayBeOn(host) {
			return repository, true, nil
		}
	}

	formerNames, err := r.FormerNames(ctx, name)
	if err != nil {
		return Repository{}, false, err
	}
	for _, former := range formerNames {
		if former.Repository.mayBeOn(host) {
			return former.Repository, true, nil
		}
	}
	return Repository{}, false, nil
}
