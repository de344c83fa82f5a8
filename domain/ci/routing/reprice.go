package routing

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/task"
)

// RepriceTask carries out a Repricing. Its key is the label.
const RepriceTask task.Kind = "ci.reprice"

const (
	// repricedPerCommit is low because routing waits for the same lock.
	repricedPerCommit = 25
	repricedPerStep   = 500
)

// Repricing applies an own runner's price to jobs that are already stored: to all that have no price, and to the others
// from a time onward.
type Repricing struct {
	Label   string
	Since   time.Time // zero for only those that have no price
	Reached JobCursor
}

// JobCursor is a position among an organization's jobs, oldest first. The zero value is before them all.
type JobCursor struct {
	At  time.Time
	Run RunKey
	ID  string
}

// Reprice does the next step of a label's repricing, if it has one. It returns task.ErrUnfinished if there is more to do.
func (s *Service) Reprice(ctx context.Context, orgID, label string) error {
	for range repricedPerStep / repricedPerCommit {
		s.awaitRouting()
		if finished, err := s.commitRepriced(ctx, orgID, label); err != nil || finished {
			return err
		}
	}
	return task.ErrUnfinished
}

func (s *Service) commitRepriced(ctx context.Context, orgID, label string) (finished bool, err error) {
	err = s.updateWithCatalog(ctx, orgID, func(tx Tx, catalog *runners.Catalog) error {
		finished = true
		repricing, err := tx.Repricing(ctx, label)
		if err != nil || repricing == nil {
			return err
		}
		jobs, err := tx.JobsToReprice(ctx, *repricing, repricedPerCommit)
		if err != nil {
			return err
		}
		if err := repricing.apply(ctx, tx, catalog, jobs); err != nil {
			return err
		}

		finished = len(jobs) < repricedPerCommit
		if finished {
			return tx.DeleteRepricing(ctx, label)
		}
		last := jobs[len(jobs)-1]
		repricing.Reached = JobCursor{At: last.At, Run: last.Run, ID: last.ID}
		return tx.SaveRepricing(ctx, *repricing)
	})
	return finished, err
}

func (r Repricing) apply(ctx context.Context, tx JobWriter, catalog *runners.Catalog, jobs []Job) error {
	runner, known := catalog.Find(r.Label)
	if !known {
		return nil // it has been removed since
	}

	var changes []JobChange
	savings := newSavingsCalculator(tx)
	for _, before := range jobs {
		after, affected := before.repriced(runner, catalog)
		if !affected {
			continue
		}
		if err := savings.setSaving(ctx, &after); err != nil {
			return err
		}
		if !reflect.DeepEqual(before, after) {
			changes = append(changes, JobChange{Before: before, After: after})
		}
	}

	if err := tx.ApplyJobChanges(ctx, changes); err != nil {
		return err
	}
	return afterJobChanges(ctx, tx, catalog, changes, func(Job) Fit { return Fit{} })
}

// repriced returns a finished job at a runner's present price, if it ran on that runner or was moved from it.
func (j Job) repriced(runner runners.Runner, catalog *runners.Catalog) (_ Job, affected bool) {
	key := runner.Key()
	if j.Provider == runners.UnknownProvider && j.Report.AllLabels != "" {
		label := catalog.Identify(runners.Reported{Labels: strings.Split(j.Report.AllLabels, "\n")})
		if defined, _ := catalog.Find(label); defined.SharesPriceWith(runner) {
			j.Report.Label = label
		}
	}
	ranOn, _ := catalog.Find(j.Report.Label)
	ranOnIt := ranOn.SharesPriceWith(runner)
	isBaseline := func(b Baseline) bool { return b.Runner == key }

	j.Baselines = slices.Clone(j.Baselines)
	if j.Legacy {
		// Release 0.1 stored neither of these.
		j.IsRouting = j.Overhead > 0
		if j.Moved > 0 {
			j.Baselines = []Baseline{newBaseline(j.Default, j.Report.Public, catalog)}
		}
	}
	if !j.isBilled() || !ranOnIt && !slices.ContainsFunc(j.Baselines, isBaseline) {
		return Job{}, false
	}

	if ranOnIt {
		j.Provider = ranOn.Provider
		j.Runner = ranOn.Key()
		j.setListCost(catalog)
	}
	if i := slices.IndexFunc(j.Baselines, isBaseline); i >= 0 {
		j.Baselines[i] = newBaseline(key, j.Report.Public, catalog)
	}
	return j, true
}
