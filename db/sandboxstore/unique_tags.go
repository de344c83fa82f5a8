package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	// hourNumber must be spelled as in the index sandboxes_lone_ranked.
	hourNumber = "s.started_at / 3600000"
	// firstWalkStep is small, since most hours have no sandbox that ranks.
	firstWalkStep = 4
)

// lookUpUnique offers every unique tag of the ranking's key.
func (s *scope) lookUpUnique(ctx context.Context, ranking *sandbox.Ranking) error {
	s.join("sandbox_tags")
	s.and("t.tag_key = ?", ranking.Key)
	clauses, args := s.rows(s.whole())
	return s.eachTagged(ctx, func(tagged taggedRow) {
		for row := range tagged.uniqueRows(ranking.Key) {
			ranking.Consider(row)
		}
	}, clauses, args...)
}

// walkUnique offers the unique tags of the most expensive sandboxes, starting with the hour that has the most expensive of all.
func (s *scope) walkUnique(ctx context.Context, ranking *sandbox.Ranking) error {
	type hourRow struct {
		Number  int64         `db:"number"`
		MaxCost pricing.Money `db:"max_cost"`
	}
	whole := s.whole()
	hours, err := db.Select[hourRow](ctx, s, "rank hours by cost", `
		SELECT number, COALESCE((
			SELECT s.cost FROM sandboxes s`+s.IndexedBy("sandboxes_lone_ranked")+`
			WHERE s.org_id = ? AND s.lone_tags <> 0 AND `+hourNumber+` = number ORDER BY s.cost DESC LIMIT 1), -1) AS max_cost
		FROM (SELECT DISTINCT starts_at / 3600000 AS number FROM sandbox_sums WHERE org_id = ? AND width_ms = ? AND starts_at > ? AND starts_at < ?) hours
		ORDER BY max_cost DESC`, s.OrgID, s.OrgID, hour, whole.From-hour, whole.To)
	s.useIndex("sandboxes_lone_ranked", "s.lone_tags <> 0")
	for i := 0; err == nil && i < len(hours) && hours[i].MaxCost >= ranking.MinCost(); i++ {
		err = s.walkHour(ctx, ranking, hours[i].Number)
	}
	return err
}

// walkHour reads an hour's sandboxes in the ranking's own order, so that it can stop early even when all cost the same.
func (s *scope) walkHour(ctx context.Context, ranking *sandbox.Ranking, number int64) (err error) {
	read := 0
	outranked := false
	offer := func(tagged taggedRow) {
		read++
		outranked = outranked || !ranking.WouldKeep(sandbox.TagRow{Tag: tagged.tags[tagged.unique.first()], Usage: tagged.usage})
		for row := range tagged.uniqueRows(ranking.Key) {
			ranking.Consider(row)
		}
	}
	for asked, step := 0, firstWalkStep; err == nil && read == asked && !outranked; asked, step = asked+step, 4*step {
		clauses, args := s.rows(s.whole(), number, step, asked)
		err = s.eachTagged(ctx, offer, clauses+"AND "+hourNumber+" = ? ORDER BY s.cost DESC, s.lone_key, s.lone_value LIMIT ? OFFSET ?", args...)
	}
	return err
}
