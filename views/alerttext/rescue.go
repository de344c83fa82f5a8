package alerttext

import (
	"autopilot/domain/ci/rescue"
	"autopilot/views/citab"
)

// Rescue is the rescue.Wording.
func Rescue(r rescue.Rescue) (title, text, path string) {
	run := "Run " + r.Run.ID + " of " + r.Level().String()
	switch {
	case r.State == rescue.Rescued:
		title = run + " was rescued"
	case r.State == rescue.Abandoned:
		title = run + " was cancelled, and not re-run"
	case r.Cause.IsAboutAccess():
		title = "Stalled CI runs cannot be rescued without write access to GitHub"
		text = run + " is stalled. "
	default:
		title = run + " is stalled, and was not rescued"
	}
	return title, text + citab.ExplainRescue(r, runnerProvider(r.Provider)), citab.HistoryPath + "/" + r.DecisionID
}
