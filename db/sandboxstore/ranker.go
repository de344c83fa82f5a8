package sandboxstore

import (
	"context"

	"autopilot/domain/sandbox"
)

// fewLoneTags is how many of one key's lone tags are quicker to look up than to come across among the dearest sandboxes.
const fewLoneTags = 5000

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
	now := k.scope.Now.UnixMilli()
	everyRow := k.scope.scansEveryRow()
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
			ranking.Total = ranking.Total.Plus(figures)
			if slot.pooled {
				unseen += figures.Sandboxes - k.offered[slot.Key]
			} else {
				ranking.Offer(sandbox.TagRow{Tag: slot.Tag, Figures: figures})
			}
		}
		switch {
		case unseen == 0:
		case unseen <= fewLoneTags && ranking.Key != "":
			err = k.scope.settled().lookUpLone(ctx, ranking)
		default:
			err = k.scope.settled().walkLone(ctx, ranking)
		}
	}
	return err
}
