package sandboxstore

import (
	"context"

	"autopilot/domain/sandbox"
)

// fewUniqueTags is how many of one key's unique tags are quicker to look up than to come across among the most expensive sandboxes.
const fewUniqueTags = 5000

// tagRanker fills rankings of tags. Shared tags are ranked by their sums.
// A unique tag costs what its sandbox does, so the most expensive are found on the most expensive sandboxes.
type tagRanker struct {
	scope    *scope
	rankings []*sandbox.Ranking
	sums     tagSums
	// offered counts, by key, the unique tags that the rankings have seen.
	offered map[string]int64
}

func newTagRanker(s *scope, rankings []*sandbox.Ranking) *tagRanker {
	return &tagRanker{scope: s, rankings: rankings, sums: tagSums{}, offered: map[string]int64{}}
}

func (k *tagRanker) addGrowing(r record, current sandbox.Usage) {
	k.sums.add(r.Tags, r.unique, current.Add(r.FinalTotals().Usage.Neg()))
	k.offerUnique(taggedRow{tags: r.Tags, unique: r.unique, usage: current})
}

func (k *tagRanker) offerUnique(tagged taggedRow) {
	for row := range tagged.uniqueRows("") {
		k.offered[row.Key]++
		for _, ranking := range k.rankings {
			ranking.Consider(row)
		}
	}
}

func (k *tagRanker) finish(ctx context.Context) error {
	now := k.scope.Now.UnixMilli()
	everyRow := k.scope.scansEveryRow()
	err := k.scope.addFinalTagSums(ctx, k.sums, func(row taggedRow) {
		if everyRow && row.finalAt <= now {
			k.offerUnique(row)
		}
	})
	for i := 0; err == nil && i < len(k.rankings); i++ {
		ranking := k.rankings[i]
		var unseen int64
		for slot, usage := range k.sums {
			if !ranking.Includes(slot.Key) {
				continue
			}
			ranking.Total = ranking.Total.Add(usage)
			if slot.pooled {
				unseen += usage.Sandboxes - k.offered[slot.Key]
			} else {
				ranking.Consider(sandbox.TagRow{Tag: slot.Tag, Usage: usage})
			}
		}
		switch {
		case unseen == 0:
		case unseen <= fewUniqueTags && ranking.Key != "":
			err = k.scope.finalOnly().lookUpUnique(ctx, ranking)
		default:
			err = k.scope.finalOnly().walkUnique(ctx, ranking)
		}
	}
	return err
}
