package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const isSized = "AND NOT r.unsized AND r.vcpus > 0"

// sizedRow has few columns, because scanning them is most of what a what-if costs.
type sizedRow struct {
	Provider      string        `db:"provider"`
	StartedAt     db.UnixMillis `db:"started_at"`
	EndedAt       int64         `db:"ended_at"`
	Number        int           `db:"run_number"`
	VCPUs         float64       `db:"vcpus"`
	MemoryMiB     int64         `db:"memory_mib"`
	GPUType       string        `db:"gpu_type"`
	GPUCount      int           `db:"gpu_count"`
	ActiveCPUMS   *int64        `db:"active_cpu_ms"`
	Cost          pricing.Money `db:"cost"`
	Unpriced      bool          `db:"unpriced"`
	CostIsCeiling bool          `db:"cost_is_ceiling"`
}

func (row sizedRow) sizedRun() sandbox.SizedRun {
	run := sandbox.SizedRun{
		Charge: sandbox.Charge{
			Facets:    sandbox.Facets{Provider: row.Provider, Unpriced: row.Unpriced, CostIsCeiling: row.CostIsCeiling},
			Sums:      sandbox.Sums{Runs: 1, RunMS: row.EndedAt - row.StartedAt.Time().UnixMilli(), Cost: row.Cost},
			StartedAt: row.StartedAt.Time(),
		},
		Machine: sandbox.Machine{
			Size: sandbox.SizeOf(pricing.Shape{VCPUs: row.VCPUs, MemoryMiB: row.MemoryMiB}),
			GPU:  pricing.GPU{Type: row.GPUType, Count: row.GPUCount},
		},
		ActiveCPU: fromMillis(row.ActiveCPUMS),
	}
	if row.Number == 1 {
		run.Sandboxes = 1
	}
	return run
}

func (r *report) EachSizedRun(ctx context.Context, visit func(sandbox.SizedRun) error) error {
	if err := r.requireRuns(ctx, r.Period.From, "The single runs that a what-if needs"); err != nil {
		return err
	}

	sources := []runSource{r.startedIn(r.span())}
	if r.Basis == sandbox.BasisAccrued {
		sources = append(sources, r.rolledUpSpanning(r.span().From)...)
	}
	for _, source := range sources {
		query := source.selecting(columnsOf[sizedRow]()).then("AND r.length_class > 0 " + isSized)
		err := db.Each(ctx, r, "list sized runs", func(row sizedRow) error { return visit(row.sizedRun()) }, query.text, query.args...)
		if err != nil {
			return err
		}
	}

	query := r.liveRuns().selecting(runColumns).then(isSized)
	return db.Each(ctx, r, "list live sized runs", func(row storedRun) error {
		run := row.untagged()
		charge := run.ChargeAt(r.Now)
		if charge.TotalsIn(r.Period, r.Basis).AllRuns() == 0 {
			return nil
		}
		return visit(sandbox.SizedRun{Charge: charge, Machine: run.Machine, ActiveCPU: run.ActiveCPU})
	}, query.text, query.args...)
}
