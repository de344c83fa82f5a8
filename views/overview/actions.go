package overview

import (
	"autopilot/domain/overview"
	"autopilot/domain/spend"
	"autopilot/views/alerts"
	"autopilot/views/billingtab"
	"autopilot/views/budgets"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
)

// wording is an action as the page puts it.
type wording struct {
	title  string
	reason string
	// button leads to where the action is done, and rows to what is behind its figure.
	button string
	path   string
	rows   string
}

var wordings = map[overview.Kind]func(overview.Action) wording{
	overview.RouteSandboxes: func(a overview.Action) wording {
		w := wording{
			title:  "Turn on sandbox routing",
			reason: "Each new sandbox would start on the best of the providers that your app lists.",
			button: "Turn on", path: sandboxes.SettingsPath, rows: sandboxes.WhatIfPath,
		}
		if a.Measure == overview.NoFigure {
			w.button, w.path = "See what it would save", sandboxes.WhatIfPath
		}
		return w
	},
	overview.EndForgotten: func(a overview.Action) wording {
		runs := runningLink()
		if a.Count == 1 {
			runs = sandboxes.SandboxLink(a.Sandbox)
		}
		return wording{
			title:  "End " + format.Plural(a.Count, "forgotten sandbox", "forgotten sandboxes"),
			reason: "Others of the same size on the same provider end far sooner.",
			button: "Review", path: runs.String(), rows: runs.String(),
		}
	},
	overview.EndCapped: func(a overview.Action) wording {
		return wording{
			title:  "End " + format.Plural(a.Count, "run", "runs") + " with no sign of life",
			reason: "Cost is counted for only 24 hours. If one is still running, your provider is billing more than is shown here.",
			button: "Review runs", path: runsLink("capped", "true", "order", "oldest").String(),
		}
	},
	overview.PriceSandboxes: func(a overview.Action) wording {
		return wording{
			title:  "Price " + format.Plural(a.Count, "sandbox run", "sandbox runs"),
			reason: "What has no price is missing from every total and budget.",
			button: "Add prices", path: sandboxes.PricesPath + "#unpriced",
		}
	},
	overview.PriceRunners: func(a overview.Action) wording {
		return wording{
			title:  "Price the runners of " + format.Plural(a.Count, "CI job", "CI jobs"),
			reason: "What has no price is missing from every total and budget.",
			button: "Price runners", path: citab.RunnersPath + "#own-runners",
		}
	},
	overview.ConnectRunners: func(a overview.Action) wording {
		return wording{
			title:  "Connect " + a.Provider,
			reason: "It has the cheapest runners for " + format.Plural(a.Count, "workflow", "workflows") + ", if routed and no slower there.",
			button: "Connect", path: citab.ProvidersPath, rows: productLink(spend.CI).At(citab.OpportunitiesPath).String(),
		}
	},
	overview.ConvertWorkflow: func(a overview.Action) wording {
		return wording{
			title:  "Route " + a.Workflow.Repository + " › " + a.Workflow.File(),
			reason: "It would cost less on " + a.Provider + ", at the same speed.",
			button: "See how", path: atWorkflow(citab.OpportunitiesPath, a), rows: atWorkflow(citab.OpportunitiesPath, a),
		}
	},
	overview.RaiseRollout: func(a overview.Action) wording {
		w := wording{
			title:  "Raise the rollout of " + a.Workflow.Repository + " › " + a.Workflow.File(),
			reason: "Only " + format.Count(a.Percent) + "% of its runs are moved. The rest would cost less too, at the same speed.",
			button: "Open settings", path: atWorkflow(citab.SettingsPath, a) + "#setting-rollout_percent", rows: atWorkflow(citab.OpportunitiesPath, a),
		}
		if a.Percent == 0 {
			w.reason = "It is only observed. Its jobs would cost less if they were moved, at the same speed."
		}
		return w
	},
	overview.FixFlakyJob: func(a overview.Action) wording {
		rows := atWorkflow(citab.OpportunitiesPath, a) + "#flaky"
		return wording{
			title:  "Fix the flaky job " + a.Workflow.String() + " › " + a.Job,
			reason: "It failed " + format.Plural(a.Count, "time", "times") + " on a commit that it then passed on.",
			button: "Review", path: rows, rows: rows,
		}
	},
	overview.ReviewWorkflow: func(a overview.Action) wording {
		return wording{
			title:  "Review routing in " + a.Workflow.Repository + " › " + a.Workflow.File(),
			reason: "Routing costs more than it saves there.",
			button: "See why", path: atWorkflow(citab.OverviewPath, a), rows: atWorkflow(citab.OverviewPath, a),
		}
	},
	overview.CloseMonth: func(a overview.Action) wording {
		return wording{
			title:  "Close " + a.Month.Name() + " by " + a.Series.GroupBy,
			reason: "It has ended, and has no statements yet.",
			button: "Review", path: billingtab.SeriesLink(a.Series, a.Month).String(),
		}
	},
	overview.SetBudget: func(overview.Action) wording {
		return wording{
			title:  "Set a first budget",
			reason: "Nothing would warn you of a runaway, or stop one.",
			button: "Set a budget", path: budgets.NewLink(spend.Scope{Product: spend.All}).String(),
		}
	},
	overview.AddDestination: func(overview.Action) wording {
		return wording{
			title:  "Send alerts to Slack or a webhook",
			reason: "Until then, they show only on these pages.",
			button: "Add one", path: alerts.DestinationsPath,
		}
	},
}

var measures = map[overview.Measure]string{
	overview.Spent:  "spent in 30 days",
	overview.Saving: "to save in 30 days",
	overview.Hourly: "an hour",
}

func atWorkflow(path string, a overview.Action) string {
	return productLink(spend.CI).At(path).With("repository", a.Workflow.Repository, "workflow_path", a.Workflow.WorkflowPath).String()
}
