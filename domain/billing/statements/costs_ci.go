package statements

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/pricing"
)

// ciCosts splits jobs by repository.
type ciCosts struct {
	reader    reports.Reader
	importing bool
	renamed   map[repositoryName]Group
}

type repositoryName struct {
	name string
	id   int64
}

func (c ciCosts) horizon(ctx context.Context) (domain.Horizon, error) {
	return c.reader.Horizon(ctx)
}

func (c ciCosts) byGroup(ctx context.Context, period domain.Period) (map[Group]Statement, error) {
	sums := lineSums{}
	err := c.eachSum(ctx, period, func(facets reports.Facets, jobs Line, _ estimates) {
		sums.add(Group{Value: facets.Repository, Tagged: true}, jobs)
	})
	return sums.statements(), err
}

func (c ciCosts) itemized(ctx context.Context, period domain.Period) (map[Group]Statement, error) {
	statements, err := c.byGroup(ctx, period)
	if err != nil {
		return nil, err
	}
	for group, statement := range statements {
		named, err := c.reader.RepositoriesNamed(ctx, group.Value)
		if err != nil {
			return nil, err
		}
		if len(named) == 1 {
			statement.RepositoryID = named[0].ID
			statements[group] = statement
		}
	}
	return statements, nil
}

// estimates is the jobs whose end has not been reported.
type estimates struct {
	count int64
	cost  pricing.Money
}

// eachSum visits the sum of each set of facets that has a job in a period.
func (c ciCosts) eachSum(ctx context.Context, period domain.Period, visit func(reports.Facets, Line, estimates)) error {
	charges, err := c.reader.Charges(ctx, period, reports.Filter{})
	if err != nil {
		return err
	}
	lines := make([]Line, len(charges.Facets))
	estimated := make([]estimates, len(charges.Facets))
	err = charges.Each(func(i int, charge *reports.Charge) {
		lines[i].Count += charge.Jobs
		lines[i].Unpriced += charge.Unpriced
		lines[i].RunMS += charge.RunMS
		lines[i].Cost += charge.Cost
		if charge.Estimated > 0 {
			estimated[i] = estimates{count: estimated[i].count + charge.Estimated, cost: estimated[i].cost + charge.Cost}
		}
	})

	for i, facets := range charges.Facets {
		if line := lines[i]; line != (Line{}) {
			line.Provider = facets.Provider
			line.Size = facets.Label
			visit(facets, line, estimated[i])
		}
	}
	return err
}

// present follows a rename, which would otherwise be billed as a credit to the old name and a charge to the new.
func (c ciCosts) present(ctx context.Context, billed Statement) (group Group, err error) {
	key := repositoryName{name: billed.Value, id: billed.RepositoryID}
	if group, found := c.renamed[key]; found {
		return group, nil
	}

	var withID []repositories.Repository
	if key.id != 0 {
		if withID, err = c.reader.RepositoriesWithID(ctx, key.id); err != nil {
			return group, err
		}
	}
	group.Tagged = true
	if len(withID) == 1 {
		group.Value = withID[0].Name
	} else if group.Value, err = repositories.CurrentName(ctx, c.reader, key.name); err != nil {
		return group, err
	}
	c.renamed[key] = group
	return group, nil
}
