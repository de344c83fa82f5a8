package sandboxstore

import (
	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// storedRun is the columns of sandbox_runs that a Run is read from.
type storedRun struct {
	StartedAt    db.UnixMillis `db:"started_at"`
	Provider     string        `db:"provider"`
	SandboxID    string        `db:"sandbox_id"`
	SandboxSeq   int64         `db:"sandbox_seq"`
	Number       int           `db:"run_number"`
	RequestedAt  db.UnixMillis `db:"requested_at"`
	StoppedAt    db.UnixMillis `db:"stopped_at"`
	ExpiresAt    db.UnixMillis `db:"expires_at"`
	CapAt        db.UnixMillis `db:"cap_at"`
	FinalAt      db.UnixMillis `db:"final_at"`
	State        sandbox.State `db:"state"`
	Paused       bool          `db:"paused"`
	EndedByAdmin bool          `db:"ended_by_admin"`
	machineRow
	ActiveCPUMS   *int64              `db:"active_cpu_ms"`
	RoutedFrom    string              `db:"routed_from"`
	SizeAsRouted  bool                `db:"size_as_routed"`
	Terms         *db.JSON[termsJSON] `db:"terms"`
	BaselineTerms *db.JSON[termsJSON] `db:"baseline_terms"`
	Tags          tagsJSON            `db:"tags"`
	Reserved      pricing.Money       `db:"reserved_cost"`
}

type machineRow struct {
	SizeClass string  `db:"size_class"`
	VCPUs     float64 `db:"vcpus"`
	MemoryMiB int64   `db:"memory_mib"`
	Unsized   bool    `db:"unsized"`
	GPUType   string  `db:"gpu_type"`
	GPUCount  int     `db:"gpu_count"`
}

// derivedRun is the columns that follow from the others. They let SQL filter and sum runs.
type derivedRun struct {
	Routed          bool          `db:"routed"`
	Unpriced        bool          `db:"unpriced"`
	Capped          bool          `db:"capped"`
	DefaultSize     bool          `db:"default_size"`
	CostIsCeiling   bool          `db:"cost_is_ceiling"`
	SavingIsCeiling bool          `db:"saving_is_ceiling"`
	EndedAt         int64         `db:"ended_at"`
	Cost            pricing.Money `db:"cost"`
	Saved           pricing.Money `db:"saved"`
	LengthClass     int64         `db:"length_class"`
	RunSample       bool          `db:"run_sample"`
}

type runRow struct {
	OrgID string `db:"org_id"`
	storedRun
	derivedRun
}

var (
	runsTable  = db.NewTable[runRow]("sandbox_runs", "org_id", "started_at", "provider", "sandbox_id")
	runColumns = columnsOf[storedRun]()
)

func newRunRow(orgID string, seq int64, r sandbox.Run) runRow {
	final := r.FinalCharge()
	row := runRow{
		OrgID: orgID,
		storedRun: storedRun{
			StartedAt:    db.UnixMillis(r.StartedAt),
			Provider:     r.Provider,
			SandboxID:    r.ID,
			SandboxSeq:   seq,
			Number:       r.Number,
			RequestedAt:  db.UnixMillis(r.RequestedAt),
			StoppedAt:    db.UnixMillis(r.StoppedAt),
			ExpiresAt:    db.UnixMillis(r.ExpiresAt),
			CapAt:        db.UnixMillis(r.CapAt),
			State:        final.State,
			Paused:       r.Paused,
			EndedByAdmin: r.EndedByAdmin,
			machineRow: machineRow{
				SizeClass: r.Size.Class,
				VCPUs:     r.Size.VCPUs,
				MemoryMiB: r.Size.MemoryMiB,
				Unsized:   r.Unsized,
				GPUType:   r.GPU.Type,
				GPUCount:  r.GPU.Count,
			},
			ActiveCPUMS:   toMillis(r.ActiveCPU),
			RoutedFrom:    r.RoutedFrom,
			SizeAsRouted:  r.SizeAsRouted,
			Terms:         encodeTerms(r.Terms),
			BaselineTerms: encodeTerms(r.BaselineTerms),
			Tags:          encodeTags(r.Tags),
			Reserved:      r.Reserved,
		},
		derivedRun: derivedRun{
			Routed:          final.Routed,
			Unpriced:        final.Unpriced,
			Capped:          final.Capped,
			DefaultSize:     final.DefaultSize,
			CostIsCeiling:   final.CostIsCeiling,
			SavingIsCeiling: final.SavingIsCeiling,
			EndedAt:         final.EndsAt().UnixMilli(),
			Cost:            final.Cost,
			Saved:           final.Saved,
			LengthClass:     lengthClass(r, final),
			RunSample:       r.IsRunSample(),
		},
	}
	if !r.IsFinal() {
		row.FinalAt = db.UnixMillis(r.FinalAt())
	}
	return row
}

// untagged returns the run without its tags, which take longer to decode than all the rest.
func (row storedRun) untagged() sandbox.Run {
	return sandbox.Run{
		Key:           sandbox.Key{Provider: row.Provider, ID: row.SandboxID},
		Number:        row.Number,
		RequestedAt:   row.RequestedAt.Time(),
		StartedAt:     row.StartedAt.Time(),
		StoppedAt:     row.StoppedAt.Time(),
		ExpiresAt:     row.ExpiresAt.Time(),
		CapAt:         row.CapAt.Time(),
		Paused:        row.Paused,
		EndedByAdmin:  row.EndedByAdmin,
		Voided:        row.State == sandbox.Voided,
		Finalized:     row.StoppedAt.Time().IsZero() && row.FinalAt.Time().IsZero(),
		Machine:       row.machine(),
		ActiveCPU:     fromMillis(row.ActiveCPUMS),
		Terms:         decodeTerms(row.Terms),
		RoutedFrom:    row.RoutedFrom,
		SizeAsRouted:  row.SizeAsRouted,
		BaselineTerms: decodeTerms(row.BaselineTerms),
		Reserved:      row.Reserved,
	}
}

func (row storedRun) run() (run sandbox.Run, err error) {
	run = row.untagged()
	run.Tags, err = row.Tags.decode()
	return run, err
}

func toRuns(rows []storedRun) ([]sandbox.Run, error) {
	runs := make([]sandbox.Run, len(rows))
	for i, row := range rows {
		var err error
		if runs[i], err = row.run(); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func (row machineRow) machine() sandbox.Machine {
	return sandbox.Machine{
		Size:    sandbox.Size{Class: row.SizeClass, Shape: pricing.Shape{VCPUs: row.VCPUs, MemoryMiB: row.MemoryMiB}},
		Unsized: row.Unsized,
		GPU:     pricing.GPU{Type: row.GPUType, Count: row.GPUCount},
	}
}
