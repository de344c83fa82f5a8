package cistore

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci"
)

func (l ledger) AddDecision(ctx context.Context, d ci.Decision) error {
	candidates, err := packCandidates(d)
	if err != nil {
		return err
	}
	err = l.exec(ctx, `
		INSERT INTO ci_decisions (org_id, id, decided_at, repository, workflow_path, run_id, decision, candidates) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		d.ID, moment(d.At), d.Repository, d.WorkflowPath, d.RunID, db.AsJSON(d), candidates)
	if err != nil {
		return err
	}
	return l.NoteLevel(ctx, d.Level, nil)
}

// zippers are reused, since each holds a megabyte.
var zippers = sync.Pool{New: func() any {
	zipper, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for an unknown level
	return zipper
}}

// packCandidates compresses them, since each job has dozens and they differ little from one job to the next.
func packCandidates(d ci.Decision) ([]byte, error) {
	var lists [][]ci.Candidate
	for _, answer := range d.Answers() {
		lists = append(lists, answer.Candidates)
	}
	var packed bytes.Buffer
	zipper := zippers.Get().(*gzip.Writer)
	defer zippers.Put(zipper)
	zipper.Reset(&packed)
	err := errors.Join(json.NewEncoder(zipper).Encode(lists), zipper.Close())
	return packed.Bytes(), err
}

func scanDecision(rows *sqlx.Rows) (ci.Decision, error) {
	var decision db.JSON[ci.Decision]
	var packed []byte
	if err := rows.Scan(&decision, &packed); err != nil || packed == nil {
		return decision.V, err
	}
	zipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return decision.V, err
	}
	var lists [][]ci.Candidate
	err = json.NewDecoder(zipped).Decode(&lists)
	for i, candidates := range lists {
		decision.V.Answers()[i].Candidates = candidates
	}
	return decision.V, err
}

var errEnough = errors.New("the page is full")

func (r reader) EachDecision(ctx context.Context, page ci.DecisionPage, visit func(ci.Decision) bool) error {
	candidates := "candidates"
	index := "ci_decisions_by_time"
	to := db.Bound(page.Period.To)
	if page.Brief {
		candidates = "NULL"
	}
	where := `org_id = ?`
	args := []any{r.orgID}
	if page.Level.Repository != "" {
		index = "ci_decisions_by_repository"
		where = where + ` AND repository = ?`
		args = append(args, page.Level.Repository)
	}
	if page.Level.WorkflowPath != "" {
		where = where + ` AND workflow_path = ?`
		args = append(args, page.Level.WorkflowPath)
	}
	if after := page.After; after != nil {
		where = where + ` AND (decided_at, id) < (?, ?)`
		args = append(args, after.UnixMilli, after.Keys[0])
		to = min(to, after.UnixMilli+1) // the index is entered by this bound
	}
	err := r.Each(ctx, func(rows *sqlx.Rows) error {
		decision, err := scanDecision(rows)
		if err == nil && !visit(decision) {
			return errEnough
		}
		return err
	}, `SELECT decision, `+candidates+` FROM ci_decisions`+r.IndexedBy(index)+`WHERE `+where+` AND decided_at >= ? AND decided_at < ? ORDER BY decided_at DESC, id DESC LIMIT ?`,
		append(args, db.Bound(page.Period.From), to, page.Limit)...)
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (r reader) Decision(ctx context.Context, id string) (decision ci.Decision, err error) {
	err = r.Each(ctx, func(rows *sqlx.Rows) (err error) {
		decision, err = scanDecision(rows)
		return err
	}, `SELECT decision, candidates FROM ci_decisions WHERE org_id = ? AND id = ?`, r.orgID, id)
	if err == nil && decision.ID == "" {
		err = domain.Errorf(domain.CodeNotFound, "There is no such decision.")
	}
	return decision, err
}
