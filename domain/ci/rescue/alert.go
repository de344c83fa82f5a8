package rescue

import (
	"context"
	"fmt"
	"time"

	"autopilot/domain"
	"autopilot/domain/alert"
)

// openFor is how long an alert stays on the pages. Nothing later shows that a person has dealt with the run.
const openFor = time.Hour

// Wording puts a rescue that has ended into plain words, and gives the address of the page that shows it.
type Wording func(Rescue) (title, text, path string)

// alert tells of a rescue that has ended. A lack of access holds for every run, so it is told once a day.
func (s *step) alert(ctx context.Context) error {
	r := s.rescue
	if r.EndedAt.IsZero() || r.State == Unneeded {
		return nil
	}

	finding := alert.Finding{
		Type:  alert.CIRescue,
		Key:   fmt.Sprint(r.ID, " ", r.State),
		Until: r.EndedAt.Add(openFor),
		Data: map[string]any{
			"state": r.State, "cause": domain.OrNil(r.Cause), "repository": r.Run.Repository, "workflow_path": r.WorkflowPath,
			"run_id": r.Run.ID, "run_attempt": r.Attempt, "job": r.Job, "provider": r.Provider, "decision_id": r.DecisionID,
		},
	}
	if r.Cause.IsAboutAccess() {
		finding.Key = fmt.Sprint(r.Cause, " ", r.EndedAt.UTC().Format(time.DateOnly))
	}
	finding.Title, finding.Text, finding.Path = s.wording(r)
	return s.alerts.Raise(ctx, s.orgID, []alert.Finding{finding})
}
