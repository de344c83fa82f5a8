package account

import "autopilot/domain"

// ErrWorkflowOnlyRoutes is the answer to anything else that a workflow asks.
var ErrWorkflowOnlyRoutes = domain.Errorf(domain.CodeForbidden,
	"A workflow's key can only route its own repository's jobs. For anything else, use an API key.")

// Workflow is a run on GitHub Actions, as GitHub vouches for it.
type Workflow struct {
	OwnerID      int64
	RepositoryID int64
	Repository   string   // owner/name, in lower case
	Hosts        []string // the names that its GitHub goes by. The first is the one in deliveries.
}
