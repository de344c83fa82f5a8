package demo

import (
	"context"
	"time"

	"github.com/google/uuid"

	"autopilot/db/cistore"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

var (
	observedWorkflow = workflow{
		repository: "sample/billing",
		file:       "ci.yml",
		name:       "CI",
		jobs:       []job{{key: "test", label: "ubuntu-24.04", run: 12 * time.Minute}},
	}
	rescuedWorkflow = workflow{
		repository: "sample/api",
		file:       "contracts.yml",
		name:       "Contracts",
		jobs:       []job{{key: "verify", label: "ubuntu-24.04", run: 9 * time.Minute}},
	}
)

// observeWorkflow adds a few days of a repository whose rollout has not begun.
func (g *generator) observeWorkflow(ctx context.Context) error {
	g.setClock(g.end.Add(-4*day - 97*time.Minute))
	input := settings.ValuesInput{Level: settings.Level{Repository: observedWorkflow.repository}, RolloutPercent: settings.Set(0)}
	if _, err := g.CI.Settings.ReplaceSettings(ctx, g.owner, input); err != nil {
		return err
	}
	for at := g.end.Add(-4*day - 50*time.Minute); at.Before(g.end); at = at.Add(day) {
		if err := g.workflowRun(ctx, observedWorkflow, at, true); err != nil {
			return err
		}
	}
	return nil
}

// rescueRun adds a run that stalls and is rescued, between two that go well.
func (g *generator) rescueRun(ctx context.Context) error {
	at := g.end.Add(-3 * time.Hour).Truncate(time.Second)
	if err := g.workflowRun(ctx, rescuedWorkflow, at.Add(-day), true); err != nil {
		return err
	}

	r := run{generator: g, workflow: rescuedWorkflow, id: at.Unix(), attempt: 1}
	g.setClock(at)
	if err := r.stall(ctx, at); err != nil {
		return err
	}
	r.attempt++
	if err := r.play(ctx, at.Add(routing.StallAfter+time.Minute), true); err != nil {
		return err
	}
	return g.workflowRun(ctx, rescuedWorkflow, at.Add(time.Hour), true)
}

// stall plays an attempt whose job gets no runner. The demo has no GitHub to call, so it stores the rescue's outcome itself.
func (r run) stall(ctx context.Context, at time.Time) error {
	decision, err := r.route(ctx)
	if err != nil {
		return err
	}
	if err := r.job(ctx, "route", "ubuntu-slim", at, 4*time.Second, "success"); err != nil {
		return err
	}

	placed := decision.Jobs[0]
	queued := at.Add(15 * time.Second)
	job := routing.JobEvent{
		ID: r.Int64N(1 << 40), Attempt: r.attempt, Name: placed.Name, WorkflowName: r.name, Labels: []string{placed.Runner},
		Stage: routing.Completed, Conclusion: "cancelled", Created: queued, Completed: queued.Add(routing.StallAfter),
	}
	if err := r.record(ctx, routing.Event{Job: &job}); err != nil {
		return err
	}
	if err := r.CI.Routing.MarkRescued(ctx, r.owner.Org.ID, decision.RunKey(), r.attempt); err != nil {
		return err
	}

	done := rescue.Rescue{
		ID: uuid.NewString(), Run: decision.RunKey(), Attempt: r.attempt, State: rescue.Rescued,
		DecisionID: decision.ID, WorkflowPath: decision.WorkflowPath, Job: job.Name, Provider: placed.Provider,
		QueuedAt: queued, FoundAt: job.Completed, EndedAt: job.Completed.Add(5 * time.Second),
	}
	return cistore.New(r.DB).Rescue.Update(ctx, r.owner.Org.ID, func(tx rescue.Tx) error { return tx.AddRescues(ctx, []rescue.Rescue{done}) })
}
