package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// resolveProviders lets a bill call a provider by the name that the pages show.
func (in *Input) resolveProviders(displayNames map[string]string) {
	providers := map[string]string{}
	for _, provider := range slices.Sorted(maps.Keys(displayNames)) {
		providers[domain.Normalize(displayNames[provider])] = provider
	}
	for i, line := range in.Lines {
		if _, known := displayNames[line.Provider]; !known && providers[line.Provider] != "" {
			in.Lines[i].Provider = providers[line.Provider]
		}
	}
}

func (in *Input) readSandboxes(ctx context.Context, r *spend.Reader) error {
	month := in.Month.Period(time.UTC)
	for day := month.From; day.Before(month.To); day = domain.DayOffset(day, 1) {
		byProvider, err := r.SandboxesByProvider(ctx, domain.Period{From: day, To: domain.DayOffset(day, 1)})
		if err != nil {
			return err
		}
		for provider, t := range byProvider {
			if t.AllRuns() > 0 || t.Cost != 0 {
				in.Usage = append(in.Usage, Usage{Account: Account{Provider: provider, Product: spend.Sandboxes}, Subject: Subject{Day: day}, Cost: t.Cost})
			}
		}
	}

	byProvider, err := r.SandboxesByProvider(ctx, month)
	if err != nil {
		return err
	}
	for provider, t := range byProvider {
		in.Doubts[Account{Provider: provider, Product: spend.Sandboxes}] = Doubts{
			Unpriced: t.AllUnpriced(), Capped: t.Capped, DefaultSize: t.DefaultSize, Unfinished: t.Running, FullCPU: t.CostCeilings,
		}
	}

	horizon, err := r.Horizon(ctx)
	if in.Purged[spend.Sandboxes] = horizon.Hides(month.From); err != nil || in.Purged[spend.Sandboxes] {
		return err
	}

	// Only a bill needs the machines, and they take a scan of the month's runs.
	scanned := map[string]bool{}
	for _, line := range in.Lines {
		if scanned[line.Provider] || byProvider[line.Provider].AllRuns() == 0 {
			continue
		}
		scanned[line.Provider] = true
		machines, err := r.Sandboxes(month, sandbox.Filter{Provider: line.Provider}).Lines(ctx, "")
		if err != nil {
			return err
		}
		in.Machines = append(in.Machines, machines...)
	}
	in.FirstSandbox, err = r.FirstSpend(ctx, spend.Sandboxes)
	return err
}

func (in *Input) readCI(ctx context.Context, r *spend.Reader, catalog *runners.Catalog) error {
	return r.CI(ctx, func(ci reports.Reader) error {
		if err := in.followRenames(ctx, ci); err != nil {
			return err
		}
		month := in.Month.Period(time.UTC)
		kept, err := ci.EachPurgedSum(ctx, month, reports.Filter{}, in.addPurgedJobs)
		in.Purged[spend.CI] = kept.From.After(month.From)
		if err != nil || !kept.From.Before(kept.To) {
			return err
		}
		charges, err := ci.Charges(ctx, kept, reports.Filter{})
		if err != nil {
			return err
		}
		return in.addJobs(charges, catalog)
	})
}

// followRenames gives the bill's repositories the names that their jobs are stored under.
func (in *Input) followRenames(ctx context.Context, r repositories.Reader) (err error) {
	current := map[string]string{}
	for i, line := range in.Lines {
		if _, known := current[line.Repository]; !known {
			if current[line.Repository], err = repositories.CurrentName(ctx, r, line.Repository); err != nil {
				return err
			}
		}
		in.Lines[i].Repository = current[line.Repository]
	}
	return nil
}

func (in *Input) addJobs(charges reports.Charges, catalog *runners.Catalog) error {
	kinds, kindOf := reports.Index(charges.Facets, func(f reports.Facets) Usage {
		runner, _ := catalog.Find(f.Label)
		kind := Usage{Account: Account{Provider: f.Provider, Product: spend.CI}}
		if f.Provider == runners.GitHub {
			kind.Subject = Subject{Repository: f.Repository, Item: opportunities.SKUOf(runner)}
			kind.Label = runner.Target
			kind.Public = f.Public
		}
		return kind
	})

	type key struct {
		kind int
		day  time.Time
	}
	sums := map[key]*Usage{}
	err := charges.Each(func(facets int, c *reports.Charge) {
		if c.Jobs == 0 && c.Cost == 0 {
			return
		}
		k := key{kind: kindOf[facets], day: domain.DayOffset(time.UnixMilli(c.AtMS).UTC(), 0)}
		if sums[k] == nil {
			sums[k] = new(kinds[k.kind])
			sums[k].Day = k.day
		}
		sums[k].addJob(c)

		in.addJobDoubts(sums[k].Account, c.Totals)
	})
	for _, usage := range sums {
		in.Usage = append(in.Usage, *usage)
	}
	return err
}

func (in *Input) addPurgedJobs(at time.Time, sum reports.Row) {
	if sum.Jobs == 0 && sum.Cost == 0 {
		return
	}
	account := Account{Provider: sum.Provider, Product: spend.CI}
	in.Usage = append(in.Usage, Usage{Account: account, Subject: Subject{Day: domain.DayOffset(at.UTC(), 0)}, Cost: sum.Cost})
	in.addJobDoubts(account, sum.Totals)
}

func (in *Input) addJobDoubts(account Account, jobs routing.Totals) {
	// A runner that AutoPilot cannot identify may be one of GitHub's larger ones, which are named by their owners.
	if account.Provider == runners.UnknownProvider {
		account.Provider = runners.GitHub
	}
	in.Doubts[account] = in.Doubts[account].add(Doubts{Unpriced: jobs.Unpriced, Unfinished: jobs.Estimated})
}

func (u *Usage) addJob(c *reports.Charge) {
	minutes := (time.Duration(c.BilledMS) * time.Millisecond).Minutes()
	u.Cost += c.Cost
	switch {
	case c.Unpriced > 0 || c.Estimated > 0:
		u.Unmeasured = true
	case c.Cost == 0:
		u.FreeMinutes += minutes
	default:
		u.Minutes += minutes
	}
}
