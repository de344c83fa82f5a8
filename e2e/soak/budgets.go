package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"

	"autopilot/db"
	"autopilot/domain/pricing"
)

// One sandbox with this tag runs throughout, and is past each scripted budget's limit within a second.
const (
	watchedKey   = "watched"
	watchedValue = "yes"
)

// scriptedBudget is added, changed and perhaps deleted.
type scriptedBudget struct {
	name  string
	steps script
	// limits holds the limit after each number of steps, and 0 where there is no budget.
	limits []pricing.Money
}

// budgets belongs to one stream, so it needs no lock.
type budgets struct {
	all []scriptedBudget
}

func (b *budgets) script(random *rand.Rand) script {
	budget := scriptedBudget{name: fmt.Sprint("watch-", len(b.all)), limits: []pricing.Money{0, 1000, 2000}}
	for _, limit := range budget.limits[1:] {
		// A blocking budget refuses none of the soak's creates, but makes the server read its budgets again between them.
		body := object{
			"name": budget.name, "tag_key": watchedKey, "tag_value": watchedValue, "period": "month",
			"limit_usd": limit, "action": []string{"alert", "block"}[random.IntN(2)],
		}
		budget.steps = append(budget.steps, &step{kind: budgetChanges, weight: 1, send: func(ctx context.Context, c *client) error {
			return c.asOwner(ctx, http.MethodPut, budgetsPath, body, nil)
		}})
	}

	if len(b.all)%3 == 2 {
		removal := &step{kind: budgetChanges, weight: 1}
		removal.send = func(ctx context.Context, c *client) error {
			err := c.asOwner(ctx, http.MethodDelete, budgetsPath+"?name="+budget.name, nil, nil)
			switch {
			case removal.tried && errors.Is(err, errNotFound):
				return nil
			case removal.acknowledged && err == nil:
				return fmt.Errorf("the budget %s came back after it was deleted", budget.name)
			}
			return err
		}
		budget.steps = append(budget.steps, removal)
		budget.limits = append(budget.limits, 0)
	}
	b.all = append(b.all, budget)
	return budget.steps
}

// checkStored also requires one entry in the audit log for each change that took effect.
func (b *budgets) checkStored(ctx context.Context, database *db.DB, c *client, found *faults) error {
	var list struct {
		Budgets []struct {
			Name  string
			Limit *pricing.Money `json:"limit_usd"`
		}
	}
	if err := c.asOwner(ctx, http.MethodGet, budgetsPath, nil, &list); err != nil {
		return err
	}
	limits := map[string]pricing.Money{}
	for _, budget := range list.Budgets {
		if budget.Limit != nil {
			limits[budget.Name] = *budget.Limit
		}
	}
	logged, err := valuesByKey[string](ctx, database, `SELECT subject AS k, to_value AS v FROM changes WHERE field = 'limit_usd'`)
	if err != nil {
		return err
	}

	for _, budget := range b.all {
		least, most := budget.steps.inEffect()
		changes := len(logged[budget.name])
		if !slices.Contains([]int{least, most}, changes) || limits[budget.name] != budget.limits[changes] {
			found.add("the budget %s has the limit %v and %d logged changes, and %d were acknowledged", budget.name, limits[budget.name], changes, least)
		}
	}
	return nil
}
