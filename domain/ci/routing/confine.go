package routing

import (
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
)

// confinedTo refuses a workflow's request for any repository but its own. Other callers may route for all of their organization's.
//
// It also fills in the id and the host that GitHub vouched for. Without them, the name could lead to a repository that used to
// have it, and the id could rename one on another host.
func (r Request) confinedTo(caller account.Caller) (Request, error) {
	workflow := caller.Workflow
	if workflow == nil {
		return r, nil
	}

	var field string
	switch {
	case r.Repository != workflow.Repository:
		field = "repository"
	case r.RepositoryID != 0 && r.RepositoryID != workflow.RepositoryID:
		field = "repository_id"
	case r.Host != "" && !slices.Contains(workflow.Hosts, r.Host):
		field = "github_server_url"
	default:
		r.RepositoryID = workflow.RepositoryID
		r.Host = workflow.Hosts[0]
		return r, nil
	}
	return Request{}, domain.Errorf(domain.CodeForbidden, "%s: this key routes only for %s, which has the id %d on %s",
		field, workflow.Repository, workflow.RepositoryID, workflow.Hosts[0])
}
