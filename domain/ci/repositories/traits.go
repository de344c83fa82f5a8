package repositories

import "context"

// Traits is what routing needs to know about the repository that has a name.
type Traits struct {
	Public           bool
	VisibilityKnown  bool
	EnterpriseServer bool
}

// TraitsReader reads what TraitsOf needs.
type TraitsReader interface {
	Reader
	// OnlyEnterpriseServer reports whether some repository's host is known, and every such host is an Enterprise Server.
	OnlyEnterpriseServer(ctx context.Context) (bool, error)
}

// TraitsOf returns the traits for a current name, or for the organization if the name is empty.
//
// A name that several hosts share gets the traits that allow the least. Where the host is unknown, it is taken to be an
// Enterprise Server if all of the organization's known hosts are.
func TraitsOf(ctx context.Context, r TraitsReader, name string) (Traits, error) {
	named, err := r.RepositoriesNamed(ctx, name)
	if err != nil {
		return Traits{}, err
	}

	var traits Traits
	hostKnown := false
	for _, repository := range named {
		if repository.Private != nil {
			traits.VisibilityKnown = true
			traits.Public = traits.Public || !*repository.Private
		}
		if repository.Host != "" {
			hostKnown = true
			traits.EnterpriseServer = traits.EnterpriseServer || IsEnterpriseServer(repository.Host)
		}
	}

	if !hostKnown {
		traits.EnterpriseServer, err = r.OnlyEnterpriseServer(ctx)
	}
	return traits, err
}
