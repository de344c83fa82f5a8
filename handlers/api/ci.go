package api

import (
	"context"
	"encoding/json"

	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci"
	"autopilot/handlers/auth"
)

// CI serves the CI routes.
type CI struct {
	Service   *ci.Service
	Audit     *audit.Service
	PublicURL PublicURL
}

// Register adds the routes that take a key or a sign-in.
func (h CI) Register(g *echo.Group) {
	g.POST("/route", h.route, auth.Scope(account.ScopeCIRoute))
	g.POST("/autopilot/preview", h.preview, auth.Scope(account.ScopeRead))
	g.GET("/autopilot/settings", h.settings)
	g.PUT("/autopilot/settings", h.replaceSettings, auth.Admin)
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
	g.GET("/autopilot/decisions", h.decisions)
	g.GET("/autopilot/report", h.report)
}

// LevelQuery reads repository and workflow_path.
func LevelQuery(c echo.Context) ci.Level {
	return ci.Level{Repository: c.QueryParam("repository"), WorkflowPath: c.QueryParam("workflow_path")}
}

type answerJSON struct {
	Runner     string         `json:"runner"`
	Reason     ci.Reason      `json:"reason"`
	Candidates []ci.Candidate `json:"candidates,omitzero"`
}

type routingJSON struct {
	DecisionID string `json:"decision_id"`
	answerJSON
	SetInGit bool                  `json:"set_in_git"`
	Jobs     map[string]answerJSON `json:"jobs"`
	*ci.Merged
}

func toRoutingJSON(d ci.Decision, answer func(ci.Placement) answerJSON) routingJSON {
	j := routingJSON{DecisionID: d.ID, answerJSON: answer(d.Default), SetInGit: d.SetInGit, Jobs: map[string]answerJSON{}}
	for _, job := range d.Jobs {
		j.Jobs[job.Name] = answer(job)
	}
	return j
}

func decide(c echo.Context, with func(context.Context, account.Caller, ci.Request) (ci.Decision, error)) (ci.Decision, error) {
	var body json.RawMessage
	if err := readJSON(c, &body); err != nil {
		return ci.Decision{}, err
	}
	request, err := ci.ParseRequest(body)
	if err != nil {
		return ci.Decision{}, err
	}
	return with(c.Request().Context(), auth.Caller(c), request)
}

func (h CI) route(c echo.Context) error {
	decision, err := decide(c, h.Service.Route)
	if err != nil {
		return err
	}
	return ok(c, toRoutingJSON(decision, func(p ci.Placement) answerJSON { return answerJSON{Runner: p.Runner, Reason: p.Reason} }))
}

func (h CI) preview(c echo.Context) error {
	decision, err := decide(c, h.Service.Preview)
	if err != nil {
		return err
	}
	preview := toRoutingJSON(decision, func(p ci.Placement) answerJSON {
		return answerJSON{Runner: p.Runner, Reason: p.Reason, Candidates: neverNull(p.Candidates)}
	})
	preview.Merged = &decision.Settings
	return ok(c, preview)
}
