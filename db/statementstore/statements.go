package statementstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
)

// rowsPerWrite keeps each transaction to a few milliseconds, since SQLite has one writer and events wait for it.
const rowsPerWrite = 250

type summaryRow struct {
	Position     int64                     `db:"position"`
	Value        *string                   `db:"group_value"`
	RepositoryID int64                     `db:"repository_id"`
	Usage        pricing.Money             `db:"usage_cost"`
	Unpriced     int64                     `db:"unpriced"`
	Markup       statements.Percent        `db:"markup"`
	Adjustments  db.JSON[[]adjustmentJSON] `db:"adjustments"`
}

type statementRow struct {
	OrgID     string `db:"org_id"`
	ClosingID string `db:"closing_id"`
	summaryRow
	Lines db.JSON[[]lineJSON] `db:"lines"`
}

type lineJSON struct {
	Provider string `json:"provider"`
	Size     string `json:"size"`
	Count    int64  `json:"count"`
	Unpriced int64  `json:"unpriced,omitzero"`
	RunMS    int64  `json:"run_ms"`
	Cost     int64  `json:"cost"`
}

type adjustmentJSON struct {
	Month  billing.Month      `json:"month"`
	Amount int64              `json:"amount"`
	Markup statements.Percent `json:"markup"`
}

var (
	statementTable = db.NewTable[statementRow]("billing_statements")
	summaryColumns = db.NewTable[summaryRow]("").Columns()
)

const ofClosing = ` FROM billing_statements WHERE org_id = ? AND closing_id = ? `

func newStatementRow(orgID, closingID string, position int, s statements.Statement) statementRow {
	row := statementRow{OrgID: orgID, ClosingID: closingID, summaryRow: summaryRow{
		Position: int64(position), RepositoryID: s.RepositoryID, Usage: s.Usage, Unpriced: s.Unpriced, Markup: s.Markup,
	}}
	if s.Tagged {
		row.Value = &s.Value
	}
	row.Adjustments.V = domain.Map(s.Adjustments, func(a statements.Adjustment) adjustmentJSON {
		return adjustmentJSON{Month: a.Month, Amount: int64(a.Amount), Markup: a.Markup}
	})
	row.Lines.V = domain.Map(s.Lines, func(l statements.Line) lineJSON {
		return lineJSON{Provider: l.Provider, Size: l.Size, Count: l.Count, Unpriced: l.Unpriced, RunMS: l.RunMS, Cost: int64(l.Cost)}
	})
	return row
}

func (row statementRow) statement(c statements.Closing) statements.Statement {
	return statements.Statement{
		Number:       c.FirstNumber + row.Position,
		Group:        statements.Group{Value: domain.OrZero(row.Value), Tagged: row.Value != nil},
		RepositoryID: row.RepositoryID,
		Usage:        row.Usage,
		Unpriced:     row.Unpriced,
		Markup:       row.Markup,
		Adjustments: domain.Map(row.Adjustments.V, func(a adjustmentJSON) statements.Adjustment {
			return statements.Adjustment{Month: a.Month, Amount: pricing.Money(a.Amount), Markup: a.Markup}
		}),
		Lines: domain.Map(row.Lines.V, func(l lineJSON) statements.Line {
			return statements.Line{Provider: l.Provider, Size: l.Size, Count: l.Count, Unpriced: l.Unpriced, RunMS: l.RunMS, Cost: pricing.Money(l.Cost)}
		}),
	}
}

func (s *Store) Statements(ctx context.Context, orgID string, c statements.Closing, withLines bool) (all []statements.Statement, err error) {
	columns := summaryColumns
	if withLines {
		columns = statementTable.Columns()
	}
	err = db.Each(ctx, s.db, "list statements", func(row statementRow) error {
		all = append(all, row.statement(c))
		return nil
	}, `SELECT `+columns+ofClosing+`ORDER BY position`, orgID, c.ID)
	return all, err
}

func (s *Store) Statement(ctx context.Context, orgID string, c statements.Closing, number int64) (statements.Statement, error) {
	row, err := db.Get[statementRow](ctx, s.db, "get a statement",
		`SELECT `+statementTable.Columns()+ofClosing+`AND position = ?`, orgID, c.ID, number-c.FirstNumber)
	return row.statement(c), err
}

func (s *Store) Stage(ctx context.Context, orgID, closingID string, all []statements.Statement) error {
	rows := make([]statementRow, len(all))
	for i, statement := range all {
		rows[i] = newStatementRow(orgID, closingID, i, statement)
	}
	for chunk := range slices.Chunk(rows, rowsPerWrite) {
		if err := s.db.Write(ctx, func(tx db.Tx) error { return statementTable.Insert(ctx, tx, chunk...) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) DiscardStaged(ctx context.Context, orgID, first, last string) error {
	type staged struct {
		ID   string `db:"closing_id"`
		Last int64  `db:"last_position"`
	}
	unused, err := db.Select[staged](ctx, s.db, "list staged statements", `
		SELECT closing_id, MAX(position) AS last_position FROM billing_statements
		WHERE org_id = ? AND closing_id BETWEEN ? AND ? AND closing_id NOT IN (SELECT id FROM billing_closings WHERE org_id = ?)
		GROUP BY closing_id`, orgID, first, last, orgID)
	for _, closing := range unused {
		for from := int64(0); from <= closing.Last && err == nil; from += rowsPerWrite {
			err = db.Exec(ctx, s.db, "delete staged statements", `DELETE`+ofClosing+`AND position < ?`, orgID, closing.ID, from+rowsPerWrite)
		}
	}
	return err
}
