package main

import (
	"context"
	"fmt"

	"autopilot/cmd/autopilot/app"
)

type keyCommands struct {
	Create keyCreateCommand `cmd:"" help:"Make a Personal API Key and print it."`
}

type keyCreateCommand struct {
	databaseFlag
	Email  string   `help:"Whose key it is." required:""`
	Org    string   `help:"The organization's name." required:"" placeholder:"NAME"`
	Scopes []string `help:"Any of sandbox:route, ci:route and focus:read, separated by commas." required:""`
	Name   string   `help:"What the key is for." default:"Command line"`
}

func (cmd keyCreateCommand) Run(ctx context.Context) error {
	return cmd.withApp(ctx, func(a *app.App) error {
		caller, err := a.Accounts.Operator.ActAs(ctx, cmd.Email, cmd.Org)
		if err != nil {
			return err
		}
		secret, err := a.Accounts.Keys.Create(ctx, caller, cmd.Name, cmd.Scopes)
		if err != nil {
			return err
		}
		_, err = fmt.Println(secret)
		return err
	})
}
