package billstore

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"runtime"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

const batchesPerCheckpoint = 16

type chunkKey struct {
	ImportID string        `db:"import_id"`
	Day      db.UnixMillis `db:"day"`
	Provider string        `db:"provider"`
	Batch    int           `db:"batch"`
}

type chunkRow struct {
	chunkKey
	Lines []byte `db:"lines"`
}

var chunksTable = db.NewTable[chunkRow]("bill_chunks")

// storedLine is what a chunk holds of a line. Gob matches fields by name, so none may be renamed.
type storedLine struct {
	Kind                           bills.Kind
	Product                        spend.Product
	Item, Repository, WorkflowPath string
	Minutes                        float64
	PricePerMinute, Gross, Billed  pricing.Money
	WholeMonth, BilledUnknown      bool
}

func pack(importID string, batch int, lines []bills.Line) ([]chunkRow, error) {
	groups := map[chunkKey][]storedLine{}
	for _, line := range lines {
		key := chunkKey{ImportID: importID, Day: db.UnixMillis(line.Day), Provider: line.Provider, Batch: batch}
		groups[key] = append(groups[key], storedLine{
			Kind: line.Kind, Product: line.Product, Item: line.Item, Repository: line.Repository, WorkflowPath: line.WorkflowPath,
			Minutes: line.Minutes, PricePerMinute: line.PricePerMinute, Gross: line.Gross, Billed: line.Billed,
			WholeMonth: line.WholeMonth, BilledUnknown: line.BilledUnknown,
		})
	}

	var chunks []chunkRow
	for key, group := range groups {
		var packed bytes.Buffer
		if err := gob.NewEncoder(&packed).Encode(group); err != nil {
			return nil, fmt.Errorf("pack a bill's lines: %w", err)
		}
		chunks = append(chunks, chunkRow{chunkKey: key, Lines: packed.Bytes()})
	}
	return chunks, nil
}

func (row chunkRow) unpack(visit func(bills.Line) error) error {
	var lines []storedLine
	if err := gob.NewDecoder(bytes.NewReader(row.Lines)).Decode(&lines); err != nil {
		return fmt.Errorf("unpack a bill's lines: %w", err)
	}
	for _, line := range lines {
		err := visit(bills.Line{
			Provider: row.Provider, Day: row.Day.Time(),
			Kind: line.Kind, Product: line.Product, Item: line.Item, Repository: line.Repository, WorkflowPath: line.WorkflowPath,
			Minutes: line.Minutes, PricePerMinute: line.PricePerMinute, Gross: line.Gross, Billed: line.Billed,
			WholeMonth: line.WholeMonth, BilledUnknown: line.BilledUnknown,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) Stage(ctx context.Context, orgID, importID string, batch int, lines []bills.Line, now time.Time) error {
	chunks, err := pack(importID, batch, lines)
	if err != nil {
		return err
	}
	err = s.db.Write(ctx, func(tx db.Tx) error {
		if batch == 0 {
			if err := importsTable.Insert(ctx, tx, importRow{ID: importID, OrgID: orgID, Staged: true, UpdatedAt: db.UnixMillis(now)}); err != nil {
				return err
			}
		}
		changed, err := db.ExecCount(ctx, tx, "note an import's progress",
			`UPDATE bill_imports SET updated_at = ? WHERE id = ? AND staged`, db.UnixMillis(now), importID)
		if err != nil {
			return err
		}
		if changed == 0 {
			return bills.ErrAbandoned
		}
		return chunksTable.Insert(ctx, tx, chunks...)
	})
	if err != nil {
		return err
	}
	if batch > 0 {
		// The server lets its heap grow fivefold between collections, and a large import would use all of that room.
		runtime.GC()
	}
	if (batch+1)%batchesPerCheckpoint != 0 {
		return nil
	}
	return s.db.Checkpoint(ctx)
}

func (s *Store) EachLine(ctx context.Context, orgID string, period domain.Period, visit func(bills.Line) error) error {
	return db.Each(ctx, s.db, "read the lines of bills", func(row chunkRow) error { return row.unpack(visit) }, `
		SELECT c.day, c.provider, c.lines
		FROM bill_days d JOIN bill_chunks c ON c.import_id = d.import_id AND c.day = d.day AND c.provider = d.provider
		WHERE d.org_id = ? AND d.day >= ? AND d.day < ?
		ORDER BY d.day, d.provider, c.batch`, orgID, db.UnixMillis(period.From), db.UnixMillis(period.To))
}
