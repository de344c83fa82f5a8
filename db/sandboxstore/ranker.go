package sandboxstore

import (
	"context"
	"math"

	"autopilot/domain/sandbox"
)

const (
	// fewLoneTags is how many of one key's lone tags are quicker to look up than to come across among the dearest sandboxes.
	fewLoneTags = 5000
	walkStep    = 200
)

// ranker fills rankings of tags. Shared tags are ranked by their sums.
// A lone tag costs what its sandbox does, so the dearest are found on the dearest sandboxes.
type ranker struct {
	scope    *scope
	rankings []*sandbox.Ranking
	sums     tagSums
	// offered counts, by key, the lone tags that the rankings have seen.
	offered map[string]int64
}

func newRanker(s *scope, rankings []*sandbox.Ranking) *ranker {
	return &ranker{scope: s, rankings: rankings, sums: tagSums{}, offered: map[string]int64{}}
}

func (k *ranker) addGrowing(r record, current sandbox.Figures) {
	k.sums.add(r.Tags, r.lone, current.Plus(r.FinalTotals().Figures.Negated()))
	k.offerLone(taggedRow{tags: r.Tags, lone: r.lone, figures: current})
}

func (k *ranker) offerLone(tagged taggedRow) {
	for row := range tagged.loneRows("") {
		k.offered[row.Key]++
		for _, ranking := range k.rankings {
			ranking.Offer(row)
		}
	}
}

func (k *ranker) finish(ctx context.Context) error {
	now, everyRow := k.scope.Now.UnixMilli(), k.scope.scansEveryRow()
	err := k.scope.addFinalTagSums(ctx, k.sums, func(row taggedRow) {
		if everyRow && row.settlesAt <= now {
			k.offerLone(row)
		}
	})
	for i := 0; err == nil && i < len(k.rankings); i++ {
		ranking := k.rankings[i]
		var unseen int64
		for slot, figures := range k.sums {
			if !ranking.Takes(slot.Key) {
				continue
			}
			if ranking.Total = ranking.Total.Plus(figures); slot.pooled {
				unseen += figures.Sandboxes - k.offered[slot.Key]
			} else {
				ranking.Offer(sandbox.TagRow{Tag: slot.Tag, Figures: figures})
			}
		}
		if unseen > 0 && unseen <= fewLoneTags && ranking.Key != "" {
			err = k.scope.settled().lookUpLone(ctx, ranking)
		} else {
			err = k.scope.settled().walkLone(ctx, ranking, unseen)
		}
	}
	return err
}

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

// walkLone offers the lone tags of the dearest sandboxes, until none is unseen or the rest are too cheap to rank.
func (s *scope) walkLone(ctx context.Context, ranking *sandbox.Ranking, unseen int64) error {
	s.useIndex("sandboxes_lone_by_cost", "s.lone_tags <> 0")
	var cost, startedAt int64 = math.MaxInt64, 0
	var key sandbox.Key
	for read := walkStep; read == walkStep && unseen > 0; {
		clauses, args := s.rows(s.whole(), int64(ranking.Floor()), cost, startedAt, key.Provider, key.ID, walkStep)
		read = 0
		err := s.Each(ctx, eachTagged(func(tagged taggedRow) error {
			for row := range tagged.loneRows(ranking.Key) {
				ranking.Offer(row)
				unseen--
			}
			read, cost = read+1, int64(tagged.figures.Cost)
			return nil
		}, &startedAt, &key.Provider, &key.ID), selectTagged+", s.started_at, s.provider, s.sandbox_id"+clauses+`
			AND s.cost >= ? AND (s.cost, s.started_at, s.provider, s.sandbox_id) < (?, ?, ?, ?)
			ORDER BY s.cost DESC, s.started_at DESC, s.provider DESC, s.sandbox_id DESC LIMIT ?`, args...)
		if err != nil {
			return err
		}
	}
	return nil
}
