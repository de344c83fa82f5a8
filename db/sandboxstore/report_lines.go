package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// hasOwnRate looks into the JSON of a run's terms, which leaves the field out when it is false.
const hasOwnRate = `COALESCE(r.terms LIKE '%"own_rate":true%', FALSE)`

type lineKeyRow struct {
	Value    *string `db:"tag_value"`
	Provider string  `db:"provider"`
	OwnRate  bool    `db:"own_rate"`
	machineRow
}

func (row lineKeyRow) key() sandbox.LineKey {
	key := sandbox.LineKey{Provider: row.Provider, Machine: row.machine(), OwnRate: row.OwnRate}
	if row.Value != nil {
		key.Value = *row.Value
		key.Tagged = true
	}
	return key
}

// lineSums adds up lines from the three parts that every report has.
type lineSums map[sandbox.LineKey]sandbox.Usage

func (l lineSums) add(key sandbox.LineKey, usage sandbox.Usage) {
	l[key] = l[key].Add(usage)
}

// Lines reads every run of the period, since no rollup has both a tag and a size.
func (r *report) Lines(ctx context.Context, tagKey string) (lines []sandbox.Line, err error) {
	if err := r.requireRuns(ctx, r.Period.From, "Costs by machine or by tag"); err != nil {
		return nil, err
	}

	sums := lineSums{}
	if err := r.addStartedLines(ctx, tagKey, sums); err != nil {
		return nil, err
	}
	if err := r.addOtherLines(ctx, tagKey, sums); err != nil {
		return nil, err
	}

	for key, usage := range sums {
		if usage.AllRuns() > 0 {
			lines = append(lines, sandbox.Line{LineKey: key, Usage: usage})
		}
	}
	return lines, nil
}

// addStartedLines adds the rolled-up runs that started in the period, whole.
func (r *report) addStartedLines(ctx context.Context, tagKey string, sums lineSums) error {
	value := sql("(SELECT j.value FROM json_each(r.tags) j WHERE j.key = ?)", tagKey)
	switch {
	case tagKey == "":
		value = sql("CAST(NULL AS TEXT)")
	case r.Dialect() == db.Postgres:
		value = sql("r.tags::json ->> CAST(? AS TEXT)", tagKey)
	}

	machine := "r.provider, " + columnsOf[machineRow]()
	source := r.startedIn(r.span())
	query := sql("SELECT").plus(value).
		then("AS tag_value, " + hasOwnRate + " AS own_rate, " + machine + ", " + sumsOfRuns + sumsOf("cost")).
		then(", COUNT(*) FILTER (WHERE r.unpriced) AS unpriced FROM " + source.from + " WHERE").plus(source.where).
		then("AND r.length_class > 0 GROUP BY 1, 2, " + machine)

	type lineRow struct {
		lineKeyRow
		usageRow
	}
	return db.Each(ctx, r, "sum runs by line", func(row lineRow) error {
		sums.add(row.key(), sandbox.Usage(row.usageRow))
		return nil
	}, query.text, query.args...)
}

// addOtherLines adds the live runs, and what the rolled-up ones carry over the period's ends.
func (r *report) addOtherLines(ctx context.Context, tagKey string, sums lineSums) error {
	add := func(sources []runSource, totalsOf func(sandbox.Run) sandbox.Totals) error {
		query := selectingFromAll(sources, runColumns)
		return db.Each(ctx, r, "list runs at a period's ends", func(row storedRun) error {
			run, err := row.run()
			key := sandbox.LineKey{Provider: run.Provider, Machine: run.Machine, OwnRate: run.Terms != nil && run.Terms.OwnRate}
			if tagKey != "" {
				key.Value, key.Tagged = run.Tags.Value(tagKey)
			}
			sums.add(key, totalsOf(run).Usage)
			return err
		}, query.text, query.args...)
	}

	err := add([]runSource{r.liveRuns()}, func(run sandbox.Run) sandbox.Totals { return run.ChargeAt(r.Now).TotalsIn(r.Period, r.Basis) })
	if err != nil || r.Basis != sandbox.BasisAccrued {
		return err
	}
	err = add(r.rolledUpSpanning(r.span().From), func(run sandbox.Run) sandbox.Totals {
		charge := run.FinalCharge()
		return charge.CarriedInTotals(charge.CarriedOver(r.Period.From))
	})
	if err != nil {
		return err
	}
	return add(r.rolledUpSpanning(r.span().To), func(run sandbox.Run) sandbox.Totals {
		return sandbox.CarriedOutTotals(run.FinalCharge().CarriedOver(r.Period.To))
	})
}
