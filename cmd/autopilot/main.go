// Command autopilot is the AutoPilot server and the commands that look after it.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/handlers"
)

type commands struct {
	Serve   serveCommand    `cmd:"" help:"Migrate the database, then serve the pages and the API."`
	Demo    demoCommand     `cmd:"" help:"Serve a throwaway database that holds sample activity."`
	User    userCommands    `cmd:"" help:"Add people and reset passwords."`
	Key     keyCommands     `cmd:"" help:"Make API keys."`
	Prices  pricesCommands  `cmd:"" help:"Import and export list prices."`
	Bills   billsCommands   `cmd:"" help:"Import providers' bills."`
	CI      ciCommands      `cmd:"" name:"ci" help:"Roll CI routing out to workflows."`
	Config  configCommands  `cmd:"" help:"Keep an organization's settings in a YAML file."`
	Backup  backupCommand   `cmd:"" help:"Write a consistent copy of a SQLite database, even while it is in use."`
	Copy    copyCommand     `cmd:"" help:"Copy a SQLite installation into an empty PostgreSQL database, and check the copy."`
	Secrets secretsCommands `cmd:"" help:"Recover from a lost secret key."`
	Version versionCommand  `cmd:"" help:"Print the version, the commit and the release of the time zone data."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	command := kong.Parse(&commands{}, parserOptions(ctx)...)
	command.FatalIfErrorf(command.Run())
}

func parserOptions(ctx context.Context) []kong.Option {
	return []kong.Option{
		kong.Name("autopilot"),
		kong.Description("Picks where AI sandboxes and GitHub Actions jobs run, and shows what they cost."),
		kong.DefaultEnvars("AUTOPILOT"),
		kong.PostBuild(ignoreEmptyVariables),
		kong.Vars{"request_timeout": handlers.DefaultRequestTimeout.String(), "groups_claim": defaultGroupsClaim},
		kong.BindTo(ctx, (*context.Context)(nil)),
	}
}

// ignoreEmptyVariables keeps a flag's default when its variable is empty, as a template leaves one that it has no value for.
// The database is the exception: a secret that failed to arrive must not start a server on a new, empty file.
func ignoreEmptyVariables(parser *kong.Kong) error {
	return kong.Visit(parser.Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && flag.HasDefault && flag.Name != "db" {
			flag.Tag.Envs = slices.DeleteFunc(slices.Clone(flag.Tag.Envs), func(name string) bool {
				value, isSet := os.LookupEnv(name)
				return isSet && strings.TrimSpace(value) == ""
			})
		}
		return next(nil)
	})
}

// databaseFlag is embedded by every command that opens the database.
type databaseFlag struct {
	DB string `help:"A SQLite path or a postgres:// URL." default:"autopilot.db"`
}

// withApp runs use on the flag's database. It logs when it creates a SQLite file,
// because a command run in the wrong directory would otherwise seem to have worked.
func (f databaseFlag) withApp(ctx context.Context, use func(*app.App) error) error {
	isNew := db.DialectOf(f.DB) == db.SQLite && db.RequireFile(f.DB) != nil
	return withAppOn(ctx, f.DB, func(a *app.App) error {
		if isNew {
			slog.InfoContext(ctx, "created a new database; to use another, name it with --db", "path", f.DB)
		}
		return use(a)
	})
}

// withAppOn opens a database for as long as use runs.
func withAppOn(ctx context.Context, target string, use func(*app.App) error) (err error) {
	database, err := db.Open(ctx, target)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	a, err := app.New(ctx, database, time.Now)
	if err != nil {
		return err
	}
	defer a.Close()
	return use(a)
}
