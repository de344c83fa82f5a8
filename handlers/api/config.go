package api

import (
	"context"
	"io"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/config"
	"autopilot/handlers/auth"
	"autopilot/handlers/configfile"
)

// ConfigPath follows TenantPath in the routes of settings as code.
const ConfigPath = "/config"

// concurrentConfigFiles bounds memory, since a parsed file takes many times its size.
const concurrentConfigFiles = 2

// Config is the routes of settings as code.
type Config struct {
	Service *config.Service
	files   *semaphore.Weighted
}

// ConfigFile is the answer to an export.
type ConfigFile struct {
	File string `json:"file"`
}

// ConfigOutcome is the answer to a diff or an apply.
type ConfigOutcome struct {
	Organization string         `json:"organization"`
	Changes      []ConfigChange `json:"changes"`
	Kept         []ConfigChange `json:"kept"`
	Notes        []string       `json:"notes"`
}

// ConfigChange is what happens to one item.
type ConfigChange struct {
	Action  config.Action       `json:"action"`
	Section string              `json:"section"`
	Name    string              `json:"name"`
	Fields  []ConfigFieldChange `json:"fields"`
}

// ConfigFieldChange is one field's values, each null where it is not set.
type ConfigFieldChange struct {
	Field string `json:"field"`
	From  any    `json:"from"`
	To    any    `json:"to"`
}

// Register adds the routes to the tenant's group.
func (h Config) Register(tenant *echo.Group) {
	h.files = semaphore.NewWeighted(concurrentConfigFiles)
	tenant.GET(ConfigPath, h.export)
	tenant.POST(ConfigPath+"/diff", h.withFile(h.Service.Diff))
	tenant.POST(ConfigPath+"/apply", h.withFile(h.Service.Apply), auth.Admin)
}

func (h Config) export(c echo.Context) error {
	ctx := c.Request().Context()
	if err := h.files.Acquire(ctx, 1); err != nil {
		return err
	}
	defer h.files.Release(1)

	settings, err := h.Service.Export(ctx, auth.Caller(c))
	if err != nil {
		return err
	}
	file, err := configfile.Write(settings)
	if err != nil {
		return err
	}
	return ok(c, ConfigFile{File: string(file)})
}

// withFile returns the handler that gives the body's document to a use case.
func (h Config) withFile(use func(context.Context, account.Caller, config.Document, bool) (config.Outcome, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx := c.Request().Context()
		caller := auth.Caller(c)
		if err := caller.RequireReader(); err != nil {
			return err
		}
		prune, err := pruneQuery(c)
		if err != nil {
			return err
		}
		file, err := io.ReadAll(io.LimitReader(c.Request().Body, configfile.MaxBytes+1))
		if err != nil {
			return err
		}

		if err := h.files.Acquire(ctx, 1); err != nil {
			return err
		}
		defer h.files.Release(1)
		doc, err := configfile.Read(file)
		if err != nil {
			return err
		}
		outcome, err := use(ctx, caller, doc, prune)
		if err != nil {
			return err
		}
		return ok(c, ConfigOutcome{
			Organization: caller.Org.Name,
			Changes:      neverNull(domain.Map(outcome.Changes, newConfigChange)),
			Kept:         neverNull(domain.Map(outcome.Kept, newConfigChange)),
			Notes:        neverNull(outcome.Notes.Texts()),
		})
	}
}

func pruneQuery(c echo.Context) (bool, error) {
	if !c.QueryParams().Has("prune") {
		return false, nil
	}
	var problems domain.FieldErrors
	choice := domain.ParseEnum("prune", c.QueryParam("prune"), []string{"true", "false"}, &problems)
	return choice == "true", problems.Err()
}

func newConfigChange(change config.Change) ConfigChange {
	return ConfigChange{
		Action:  change.Action,
		Section: change.Section,
		Name:    change.Name,
		Fields:  domain.Map(change.Fields, func(f config.FieldChange) ConfigFieldChange { return ConfigFieldChange(f) }),
	}
}
