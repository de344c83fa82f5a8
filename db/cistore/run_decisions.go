package cistore

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"autopilot/db"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// cachedDecisions bounds the cache at about 10 MB, if every decision has the most keys.
const cachedDecisions = 64

type decisionKey struct {
	orgID, id string
}

// decisionCache keeps the decisions of the runs that are being reported, since decoding one of 500 keys takes longer than all
// the rest of a delivery. A stored decision never changes, apart from its repository's name. Its placements are shared, and
// must not be edited.
type decisionCache = lru.Cache[decisionKey, routing.Decision]

func newDecisionCache() *decisionCache {
	cache, _ := lru.New[decisionKey, routing.Decision](cachedDecisions) // fails only for a size below 1
	return cache
}

// runDecisions returns a run's decisions without their candidates, oldest first.
func (o orgTx) runDecisions(ctx context.Context, key routing.RunKey) (decisions []routing.Decision, err error) {
	ids, err := db.Select[string](ctx, o.tx, "list a CI run's decisions",
		`SELECT id FROM ci_decisions`+o.tx.IndexedBy("ci_decisions_by_run")+whereRun+`ORDER BY decided_at, id`,
		o.orgID, key.Repository, key.ID)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		decision, err := o.cachedDecision(ctx, id)
		if err != nil {
			return nil, err
		}
		decision.Repository = key.Repository
		decisions = append(decisions, decision)
	}
	return decisions, nil
}

func (o orgTx) cachedDecision(ctx context.Context, id string) (routing.Decision, error) {
	key := decisionKey{orgID: o.orgID, id: id}
	if decision, found := o.decisions.Get(key); found {
		return decision, nil
	}
	row, err := db.Get[decisionRow](ctx, o.tx, "get a CI run's decision",
		`SELECT repository, decision FROM ci_decisions WHERE org_id = ? AND id = ?`, o.orgID, id)
	if err != nil {
		return routing.Decision{}, err
	}
	decision := row.withoutCandidates()
	o.decisions.Add(key, decision)
	return decision, nil
}

func (o orgTx) LatestDecisions(ctx context.Context, workflow settings.Level) ([]routing.Decision, error) {
	runID, found, err := db.Find[string](ctx, o.tx, "find a workflow's latest routed run", `
		SELECT run_id FROM ci_decisions`+o.tx.IndexedBy("ci_decisions_by_repository")+whereLevel+`AND run_id <> ''
		ORDER BY decided_at DESC, id DESC LIMIT 1`, o.orgID, workflow.Repository, workflow.WorkflowPath)
	if !found {
		return nil, err
	}
	return o.runDecisions(ctx, routing.RunKey{Repository: workflow.Repository, ID: runID})
}
