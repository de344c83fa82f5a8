package cistore

import (
	"context"
	"fmt"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/connection"
)

type claimRow struct {
	OrgID     string        `db:"org_id"`
	APIURL    string        `db:"api_url"`
	OwnerID   int64         `db:"owner_id"`
	ClaimedAt db.UnixMillis `db:"claimed_at"`
	Proved    bool          `db:"proved"`
}

var claimTable = db.NewTable[claimRow]("ci_github_claims", "org_id")

// claimantRow is a claim, joined to its organization.
type claimantRow struct {
	claimRow
	OrgName string `db:"org_name"`
	OrgZone string `db:"org_zone"`
}

func (row claimantRow) toClaim() connection.Claim {
	return connection.Claim{
		Org:    account.Organization{ID: row.OrgID, Name: row.OrgName, Zone: domain.StoredZone(row.OrgZone)},
		At:     row.ClaimedAt.Time(),
		Proved: row.Proved,
	}
}

func selectClaims(ctx context.Context, q db.Querier, owner connection.OwnerKey) ([]connection.Claim, error) {
	rows, err := db.Select[claimantRow](ctx, q, "list the claims to a GitHub owner", `
		SELECT c.*, o.name AS org_name, o.time_zone AS org_zone
		FROM ci_github_claims c JOIN organizations o ON o.id = c.org_id
		WHERE c.api_url = ? AND c.owner_id = ? ORDER BY c.claimed_at, c.org_id`, owner.APIURL, owner.ID)
	return domain.Map(rows, claimantRow.toClaim), err
}

func (s connectionStore) Claims(ctx context.Context, owner connection.OwnerKey) ([]connection.Claim, error) {
	return selectClaims(ctx, s.db.Priority(), owner) // Routing with no key waits for this.
}

func (s connectionStore) HasConnections(ctx context.Context, apiURL string) (bool, error) {
	return db.Get[bool](ctx, s.db, "look for a GitHub connection", `SELECT EXISTS (SELECT 1 FROM ci_github_connections WHERE api_url = ?)`, apiURL)
}

func (o orgTx) Claims(ctx context.Context, owner connection.OwnerKey) ([]connection.Claim, error) {
	return selectClaims(ctx, o.tx, owner)
}

func (o orgTx) LockOwner(ctx context.Context, owner connection.OwnerKey) error {
	return db.Lock(ctx, o.tx, fmt.Sprintf("github owner %d %s", owner.ID, owner.APIURL))
}

func (o orgTx) SaveClaim(ctx context.Context, owner connection.OwnerKey, claim connection.Claim) error {
	return claimTable.Upsert(ctx, o.tx, claimRow{
		OrgID:     o.orgID,
		APIURL:    owner.APIURL,
		OwnerID:   owner.ID,
		ClaimedAt: db.UnixMillis(claim.At),
		Proved:    claim.Proved,
	})
}

func (o orgTx) DeleteClaim(ctx context.Context) error {
	return db.Exec(ctx, o.tx, "delete the claim to a GitHub owner", `DELETE FROM ci_github_claims WHERE org_id = ?`, o.orgID)
}
