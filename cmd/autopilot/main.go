// Command autopilot is the AutoPilot server and the commands that look after it.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/handlers"
)

type commands struct {
	Serve   serveCommand   `cmd:"" help:"Migrate the database, then serve the pages and the API."`
	Demo    demoCommand    `cmd:"" help:"Serve a throwaway database that holds a month of sample activity."`
	User    userCommands   `cmd:"" help:"Add people and reset passwords."`
	Key     keyCommands    `cmd:"" help:"Make API keys."`
	Prices  pricesCommands `cmd:"" help:"Import and export list prices."`
	Backup  backupCommand  `cmd:"" help:"Write a consistent copy of a SQLite database, even while it is in use."`
	Copy    copyCommand    `cmd:"" help:"Copy a SQLite installation into an empty PostgreSQL database, and check the copy."`
	Version versionCommand `cmd:"" help:"Print the version and commit."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	command := kong.Parse(&commands{},
		kong.Name("autopilot"),
		kong.Description("Picks where AI sandboxes and GitHub Actions jobs run, and shows what they cost."),
		kong.DefaultEnvars("AUTOPILOT"),
		kong.Vars{"request_timeout": handlers.DefaultRequestTimeout.String()},
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command.FatalIfErrorf(command.Run())
}

// databaseFlag is embedded by every command that opens the database.
type databaseFlag struct {
	DB string `help:"A SQLite path or a postgres:// URL." default:"autopilot.db"`
}

// withApp opens the database for as long as use runs.
func (f databaseFlag) withApp(ctx context.Context, use func(*app.App) error) (err error) {
	database, err := db.Open(ctx, f.DB)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	a, err := app.New(ctx, database, time.Now)
	if err != nil {
		return err
	}
	return use(a)
}
