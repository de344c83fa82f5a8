package cistore

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
)

type decisionRow struct {
	OrgID     string        `db:"org_id"`
	ID        string        `db:"id"`
	DecidedAt db.UnixMillis `db:"decided_at"`
	levelColumns
	RunID      string                    `db:"run_id"`
	Decision   db.JSON[routing.Decision] `db:"decision"`
	Candidates []byte                    `db:"candidates"` // nil if the query left them out
}

var decisionTable = db.NewTable[decisionRow]("ci_decisions")

// withoutCandidates takes the repository from its column, which follows a rename.
func (row decisionRow) withoutCandidates() routing.Decision {
	decision := row.Decision.V
	decision.Repository = row.Repository
	decision.Settings = decision.Settings.WithNewDefaults()
	return decision
}

func (row decisionRow) toDecision() (routing.Decision, error) {
	decision := row.withoutCandidates()
	if row.Candidates == nil {
		return decision, nil
	}

	lists, err := decompressCandidates(row.Candidates)
	if err != nil {
		return decision, fmt.Errorf("read the candidates of CI decision %s: %w", decision.ID, err)
	}
	placements := decision.AllPlacements()
	for i, candidates := range lists {
		placements[i].Candidates = candidates
	}
	return decision, nil
}

func (o orgTx) AddDecision(ctx context.Context, d routing.Decision) error {
	candidates, err := compressCandidates(d)
	if err != nil {
		return fmt.Errorf("compress the candidates of a CI decision: %w", err)
	}

	err = decisionTable.Insert(ctx, o.tx, decisionRow{
		OrgID:        o.orgID,
		ID:           d.ID,
		DecidedAt:    db.UnixMillis(d.At),
		levelColumns: levelColumns(d.Level),
		RunID:        d.RunID,
		Decision:     db.AsJSON(d),
		Candidates:   candidates,
	})
	if err != nil {
		return err
	}
	if err := o.saveTrials(ctx, d); err != nil {
		return err
	}
	return o.TouchLevel(ctx, d.Level)
}

// gzipWriters are reused, since each holds a megabyte.
var gzipWriters = sync.Pool{New: func() any {
	writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	return writer
}}

// compressCandidates saves a lot of space, since each job has dozens of candidates that differ little from the next job's.
func compressCandidates(d routing.Decision) ([]byte, error) {
	lists := domain.Map(d.AllPlacements(), func(p *routing.Placement) []routing.Candidate { return p.Candidates })

	var compressed bytes.Buffer
	writer := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(writer)
	writer.Reset(&compressed)
	err := errors.Join(json.NewEncoder(writer).Encode(lists), writer.Close())
	return compressed.Bytes(), err
}

func decompressCandidates(compressed []byte) (lists [][]routing.Candidate, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(reader).Decode(&lists)
	return lists, err
}

var errStopIteration = errors.New("the caller wants no more rows")

func (o orgTx) EachDecision(ctx context.Context, filter reports.DecisionFilter, visit func(routing.Decision) bool) error {
	visitRow := func(row decisionRow) error {
		decision, err := row.toDecision()
		if err == nil && !visit(decision) {
			return errStopIteration
		}
		return err
	}

	query, args := o.decisionsQuery(filter)
	err := db.Each(ctx, o.tx, "list CI decisions", visitRow, query, args...)
	if errors.Is(err, errStopIteration) {
		return nil
	}
	return err
}

func (o orgTx) decisionsQuery(filter reports.DecisionFilter) (query string, args []any) {
	columns := "repository, decision, candidates"
	if filter.OmitCandidates {
		columns = "repository, decision"
	}

	index := "ci_decisions_by_time"
	where := `org_id = ?`
	args = []any{o.orgID}
	if filter.Level.Repository != "" {
		index = "ci_decisions_by_repository"
		where += ` AND repository = ?`
		args = append(args, filter.Level.Repository)
	}
	if filter.Level.WorkflowPath != "" {
		where += ` AND workflow_path = ?`
		args = append(args, filter.Level.WorkflowPath)
	}

	to := domain.CeilMillis(filter.Period.To)
	if filter.After != nil {
		where += ` AND (decided_at, id) < (?, ?)`
		args = append(args, filter.After.UnixMilli, filter.After.Keys[0])
		// The index scan starts at this bound, so lowering it skips the earlier pages.
		to = min(to, filter.After.UnixMilli+1)
	}

	query = `SELECT ` + columns + ` FROM ci_decisions` + o.tx.IndexedBy(index) + `
		WHERE ` + where + ` AND decided_at >= ? AND decided_at < ?
		ORDER BY decided_at DESC, id DESC LIMIT ?`
	return query, append(args, domain.CeilMillis(filter.Period.From), to, filter.Limit)
}

func (o orgTx) Decision(ctx context.Context, id string) (routing.Decision, error) {
	row, found, err := db.Find[decisionRow](ctx, o.tx, "get a CI decision",
		`SELECT repository, decision, candidates FROM ci_decisions WHERE org_id = ? AND id = ?`, o.orgID, id)
	if err != nil {
		return routing.Decision{}, err
	}
	if !found {
		return routing.Decision{}, domain.Errorf(domain.CodeNotFound, "There is no such decision.")
	}
	return row.toDecision()
}
