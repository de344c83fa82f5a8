package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"autopilot/cmd/autopilot/app"
	"autopilot/domain/account"
	"autopilot/views/format"
)

type keyCommands struct {
	Create keyCreateCommand `cmd:"" help:"Make an API key and print it."`
}

type keyCreateCommand struct {
	databaseFlag
	Org     string   `help:"The organization's name." required:"" placeholder:"NAME"`
	Scopes  []string `help:"Any of sandbox:route, ci:route, focus:read, settings:write and audit:read, separated by commas." required:""`
	Email   *string  `help:"Whose key it is. Without it the key is the organization's, and outlasts any person."`
	Name    string   `help:"What the key is for." default:"Command line"`
	Expires string   `help:"Its last day, such as 2027-06-30, or a number of days, such as 90d. By default it never expires." placeholder:"WHEN"`
}

func (cmd keyCreateCommand) Run(ctx context.Context) error {
	return cmd.withApp(ctx, func(a *app.App) error {
		caller, err := cmd.caller(ctx, a.Accounts.Operator)
		if err != nil {
			return err
		}
		input := account.NewKey{Name: cmd.Name, Scopes: cmd.Scopes, ForOrganization: cmd.Email == nil, Expires: cmd.Expires}
		secret, err := a.Accounts.Keys.Create(ctx, caller, input)
		if err != nil {
			return err
		}
		if input.ForOrganization {
			fmt.Fprintf(os.Stderr, "This key belongs to %s, and to no person.\n", caller.Org.Name)
		}
		if _, err := fmt.Println(secret); err != nil || cmd.Expires == "" {
			return err
		}

		keys, err := a.Accounts.Keys.List(ctx, caller)
		if i := slices.IndexFunc(keys, func(key account.Key) bool { return strings.HasPrefix(secret, key.Hint) }); i >= 0 {
			fmt.Fprintln(os.Stderr, describeExpiry(keys[i], caller.Org.Zone))
		}
		return err
	})
}

func describeExpiry(key account.Key, zone *time.Location) string {
	if key.ExpiresAt.IsZero() {
		return "It never expires."
	}
	if day, ok := key.LastDay(zone); ok {
		return fmt.Sprintf("Its last day is %s (%s).", format.Date(day, zone), zone)
	}
	return fmt.Sprintf("It expires on %s (%s).", format.Time(key.ExpiresAt, zone), zone)
}

// caller takes an empty --email for a mistake, such as a variable that was not set, and not for the organization.
func (cmd keyCreateCommand) caller(ctx context.Context, operator *account.Operator) (account.Caller, error) {
	if cmd.Email == nil {
		return operator.In(ctx, cmd.Org)
	}
	caller, err := operator.ActAs(ctx, *cmd.Email, cmd.Org)
	caller.ByOperator = true
	return caller, err
}
