package api

import (
	"context"
	"encoding/json"

	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/ci"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
)

// CI serves the CI routes.
type CI struct {
	ci.Services
	Reconciliation *reconcile.Service
	Audit          *auditlog.Service
	PublicURL      PublicURL
}

// Register adds the routes that take a key or a sign-in.
func (h CI) Register(g *echo.Group) {
	g.POST("/route", h.route, auth.Scope(account.ScopeCIRoute))
	g.POST("/autopilot/preview", h.preview, auth.Scope(account.ScopeRead))
	g.GET("/autopilot/settings", h.settings)
	g.PUT("/autopilot/settings", h.replaceSettings, auth.Admin)
	g.GET("/autopilot/pins", h.pins)
	g.PUT("/autopilot/pins", h.pin, auth.Admin)
	g.DELETE("/autopilot/pins", h.unpin, auth.Admin)
	g.GET("/autopilot/assignments", h.assignments)
	g.PUT("/autopilot/assignments", h.assign, auth.Admin)
	g.DELETE("/autopilot/assignments", h.unassign, auth.Admin)
	g.GET("/autopilot/levels", h.levels)
	g.GET("/autopilot/changes", h.changes)
	g.GET("/autopilot/labels", h.labels)
	g.PUT("/autopilot/labels", h.setLabels, auth.Admin)
	g.DELETE("/autopilot/labels", h.clearLabel, auth.Admin)
	g.GET("/autopilot/own-runners", h.ownRunners)
	g.PUT("/autopilot/own-runners", h.saveOwnRunner, auth.Admin)
	g.DELETE("/autopilot/own-runners", h.removeOwnRunner, auth.Admin)
	g.GET("/autopilot/providers", h.providers)
	g.PUT("/autopilot/providers", h.setProvider, auth.Admin)
	g.GET("/autopilot/suggestions", h.suggestions)
	g.POST("/autopilot/suggestions", h.suggest)
	g.DELETE("/autopilot/suggestions", h.dismissSuggestion, auth.Admin)
	g.GET("/autopilot/github", h.webhook)
	g.PUT("/autopilot/github", h.setSecret, auth.Admin)
	g.GET("/autopilot/jobs", h.jobs)
	g.GET("/autopilot/export.csv", h.export)
	g.GET("/autopilot/github/connection", h.connectionStatus)
	g.PUT("/autopilot/github/connection", h.connect, auth.Admin)
	g.DELETE("/autopilot/github/connection", h.disconnect, auth.Admin)
	g.POST("/autopilot/github/connection/retry", h.retryConnection, auth.Admin)
	g.GET("/autopilot/decisions", h.decisions)
	g.GET("/autopilot/report", h.report)
	g.GET("/autopilot/opportunities", h.opportunities)
}

// LevelQuery reads repository and workflow_path.
func LevelQuery(c echo.Context) settings.Level {
	return settings.Level{Repository: c.QueryParam("repository"), WorkflowPath: c.QueryParam("workflow_path")}
}

type choiceJSON struct {
	Runner     any                   `json:"runner"`
	Reason     routing.Reason        `json:"reason"`
	Observed   *routing.ObservedMove `json:"observed,omitempty"`
	Candidates []routing.Candidate   `json:"candidates,omitzero"`
}

type routingJSON struct {
	DecisionID string `json:"decision_id"`
	choiceJSON
	SetInGit       bool                  `json:"set_in_git"`
	AssumedPrivate bool                  `json:"assumed_private,omitempty"`
	Jobs           map[string]choiceJSON `json:"jobs"`
	*settings.Merged
}

// runsOnJSON returns one of a placement's labels or, if its default is a list or a group, that default as it was sent.
func runsOnJSON(label string, p routing.Placement) any {
	if p.DefaultSpec != nil {
		return p.DefaultSpec.AsSent
	}
	return label
}

func toRoutingJSON(d routing.Decision, toChoice func(routing.Placement) choiceJSON) routingJSON {
	j := routingJSON{DecisionID: d.ID, choiceJSON: toChoice(d.Default), SetInGit: d.SetInGit, Jobs: map[string]choiceJSON{}}
	j.AssumedPrivate = d.AssumedPrivate
	for _, job := range d.Jobs {
		j.Jobs[job.Name] = toChoice(job)
	}
	return j
}

func decide(
	c echo.Context,
	with func(context.Context, account.Caller, routing.Request) (routing.Decision, error),
) (routing.Decision, error) {
	var body json.RawMessage
	if err := readJSON(c, &body); err != nil {
		return routing.Decision{}, err
	}
	request, err := routing.ParseRequest(body)
	if err != nil {
		return routing.Decision{}, err
	}
	return with(c.Request().Context(), auth.Caller(c), request)
}

func (h CI) route(c echo.Context) error {
	decision, err := decide(c, h.Routing.Route)
	if err != nil {
		return err
	}
	return ok(c, toRoutingJSON(decision, func(p routing.Placement) choiceJSON {
		return choiceJSON{Runner: runsOnJSON(p.Runner, p), Reason: p.Reason, Observed: p.Observed}
	}))
}

func (h CI) preview(c echo.Context) error {
	decision, err := decide(c, h.Routing.Preview)
	if err != nil {
		return err
	}
	preview := toRoutingJSON(decision, func(p routing.Placement) choiceJSON {
		return choiceJSON{Runner: runsOnJSON(p.Runner, p), Reason: p.Reason, Observed: p.Observed, Candidates: neverNull(p.Candidates)}
	})
	preview.Merged = &decision.Settings
	return ok(c, preview)
}
