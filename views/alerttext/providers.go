package alerttext

import (
	"cmp"
	"fmt"
	"slices"

	"autopilot/domain/ci/routing"
	"autopilot/domain/monitor"
	"autopilot/domain/pricing"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
)

func sandboxProvider(name string) string {
	return cmp.Or(pricing.Embedded().Sandbox(name).DisplayName, name)
}

func runnerProvider(name string) string {
	return cmp.Or(pricing.Embedded().Runners(name).DisplayName, name)
}

// FailingCreates gives the provider's recent spend as the measure of what is at stake.
func (Wording) FailingCreates(f monitor.FailingCreates) monitor.Message {
	name := sandboxProvider(f.Provider)
	text := fmt.Sprintf("%s of %s creates failed in the last %s, most often with the class “%s”.",
		format.Count(f.Failures()), format.Count(f.Count()), format.Duration(monitor.FailuresWindow), f.CommonestClass())
	if f.LastDay > 0 {
		text += fmt.Sprintf(" Sandboxes on %s cost %s in the last 24 hours.", name, format.Money(f.LastDay))
	}
	return monitor.Message{Title: name + " is failing creates", Text: text, Path: sandboxes.ProvidersPath}
}

// CITrouble words a stall or a limit.
func (Wording) CITrouble(t monitor.CITrouble) monitor.Message {
	const elsewhere = "go to other runners, which may cost more."
	var title, text string
	switch t.Problem {
	case routing.AtMaxConcurrent:
		title = "is at its limit of " + format.Plural(*t.Limits.MaxConcurrent, "job", "jobs") + " at once"
		text = "Until one ends, further jobs " + elsewhere
	case routing.AtMaxPerHour:
		title = "is at its limit of " + format.Plural(*t.Limits.MaxPerHour, "job", "jobs") + " an hour"
		text = "For now, further jobs " + elsewhere
	case routing.AtDailyCap:
		title = "has used " + format.Money(t.Usage.Today) + " of its daily cap of " + format.Money(*t.Limits.DailyCap)
		text = "Until the day ends, jobs that would pass the cap " + elsewhere
	case routing.AtMonthlyCap:
		title = "has used " + format.Money(t.Usage.Month) + " of its monthly cap of " + format.Money(*t.Limits.MonthlyCap)
		text = "Until the month ends, jobs that would pass the cap " + elsewhere
	default:
		title = "is leaving CI jobs waiting" + stalledWhere(t.Stalls)
		text = "Jobs that were moved to it have not started. For now, new ones " + elsewhere
	}

	return monitor.Message{
		Title: runnerProvider(t.Provider) + " " + title,
		Text:  text + " Jobs moved to it have cost " + format.Money(t.Usage.Month) + " this month.",
		Path:  citab.ProvidersPath,
	}
}

func stalledWhere(stalls []routing.Stall) string {
	switch {
	case slices.ContainsFunc(stalls, func(s routing.Stall) bool { return s.Repository == "" }):
		return ""
	case len(stalls) == 1:
		return " in " + stalls[0].Repository
	default:
		return " in " + format.Count(len(stalls)) + " repositories"
	}
}
