package sandboxstore

import (
	"context"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	// hourNumber must be spelt as in the index sandboxes_lone_ranked.
	hourNumber = "s.started_at / 3600000"
	// firstWalkStep is small, since most hours have no sandbox that ranks.
	firstWalkStep = 4
)

// lookUpLone offers every lone tag of the ranking's key.
func (s *scope) lookUpLone(ctx context.Context, ranking *sandbox.Ranking) error {
	s.join("sandbox_tags")
	s.and("t.tag_key = ?", ranking.Key)
	clauses, args := s.rows(s.whole())
	return s.Each(ctx, eachTagged(func(tagged taggedRow) error {
		for row := range tagged.loneRows(ranking.Key) {
			ranking.Offer(row)
		}
		return nil
	}), selectTagged+clauses, args...)
}

// walkLone offers the lone tags of the dearest sandboxes, starting with the hour that has the dearest of all.
func (s *scope) walkLone(ctx context.Context, ranking *sandbox.Ranking) error {
	var hours []struct {
		Number  int64
		Dearest pricing.Money
	}
	whole := s.whole()
	err := s.Select(ctx, &hours, `
		SELECT number, COALESCE((
			SELECT s.cost FROM sandboxes s`+s.IndexedBy("sandboxes_lone_ranked")+`
			WHERE s.org_id = ? AND s.lone_tags <> 0 AND `+hourNumber+` = number ORDER BY s.cost DESC LIMIT 1), -1) AS dearest
		FROM (SELECT DISTINCT starts_at / 3600000 AS number FROM sandbox_sums WHERE org_id = ? AND width_ms = ? AND starts_at > ? AND starts_at < ?) hours
		ORDER BY dearest DESC`, s.OrgID, s.OrgID, hour, whole.From-hour, whole.To)
	s.useIndex("sandboxes_lone_ranked", "s.lone_tags <> 0")
	for i := 0; err == nil && i < len(hours) && hours[i].Dearest >= ranking.Floor(); i++ {
		err = s.walkHour(ctx, ranking, hours[i].Number)
	}
	return err
}

// walkHour reads an hour's sandboxes in the ranking's own order, so that it can stop early even when all cost the same.
func (s *scope) walkHour(ctx context.Context, ranking *sandbox.Ranking, number int64) (err error) {
	read := 0
	outranked := false
	offer := eachTagged(func(tagged taggedRow) error {
		read++
		outranked = outranked || !ranking.HasRoomFor(sandbox.TagRow{Tag: tagged.tags[tagged.lone.first()], Figures: tagged.figures})
		for row := range tagged.loneRows(ranking.Key) {
			ranking.Offer(row)
		}
		return nil
	})
	for asked, step := 0, firstWalkStep; err == nil && read == asked && !outranked; asked, step = asked+step, 4*step {
		clauses, args := s.rows(s.whole(), number, step, asked)
		err = s.Each(ctx, offer, selectTagged+clauses+"AND "+hourNumber+" = ? ORDER BY s.cost DESC, s.lone_key, s.lone_value LIMIT ? OFFSET ?", args...)
	}
	return err
}
