package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

type rerouteRow struct {
	OrgID      string  `db:"org_id"`
	DecisionID string  `db:"decision_id"`
	Baseline   string  `db:"baseline"`
	Chosen     string  `db:"chosen"`
	VCPUs      float64 `db:"vcpus"`
	MemoryMiB  int64   `db:"memory_mib"`
	GPUType    string  `db:"gpu_type"`
	GPUCount   int     `db:"gpu_count"`
}

var reroutesTable = db.NewTable[rerouteRow]("sandbox_moves")

func (s *Store) SaveReroute(ctx context.Context, r sandbox.Reroute) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		_, err := reroutesTable.InsertNew(ctx, tx, rerouteRow{
			OrgID:      r.OrgID,
			DecisionID: r.DecisionID,
			Baseline:   r.Baseline,
			Chosen:     r.Chosen,
			VCPUs:      r.Shape.VCPUs,
			MemoryMiB:  r.Shape.MemoryMiB,
			GPUType:    r.GPU.Type,
			GPUCount:   r.GPU.Count,
		})
		return err
	})
}

func (tx *orgTx) Reroutes(ctx context.Context, decisionIDs []string) ([]sandbox.Reroute, error) {
	rows, err := db.SelectIn[rerouteRow](ctx, tx, "read reroutes", decisionIDs,
		`SELECT `+reroutesTable.Columns()+` FROM sandbox_moves WHERE org_id = ? AND decision_id IN`, tx.orgID)
	return domain.Map(rows, func(row rerouteRow) sandbox.Reroute {
		return sandbox.Reroute{
			OrgID:      row.OrgID,
			DecisionID: row.DecisionID,
			Chosen:     row.Chosen,
			RoutedAs: sandbox.RoutedAs{
				Baseline: row.Baseline,
				Shape:    pricing.Shape{VCPUs: row.VCPUs, MemoryMiB: row.MemoryMiB},
				GPU:      pricing.GPU{Type: row.GPUType, Count: row.GPUCount},
			},
		}
	}), err
}

type providerListRow struct {
	OrgID     string            `db:"org_id"`
	Providers db.JSON[[]string] `db:"providers"`
}

var providerListsTable = db.NewTable[providerListRow]("sandbox_provider_lists", "org_id")

func (s *Store) SaveProviderList(ctx context.Context, orgID string, providers []string) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		return providerListsTable.Upsert(ctx, tx, providerListRow{OrgID: orgID, Providers: db.AsJSON(providers)})
	})
}

func (s *Store) ProviderList(ctx context.Context, orgID string) ([]string, error) {
	row, _, err := db.Find[providerListRow](ctx, s.db, "read the last provider list",
		`SELECT providers FROM sandbox_provider_lists WHERE org_id = ?`, orgID)
	return row.Providers.V, err
}
