package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/secretstore"
)

// secretKeyFlags are plain strings, because kong quotes a value that a flag's own type refuses.
type secretKeyFlags struct {
	SecretKey         string `help:"Encrypts the stored secrets, and is needed from then on. Make one with: openssl rand -base64 32" placeholder:"KEY"`
	FallbackSecretKey string `help:"Another key that the secrets may be under, while you change from one to the other." placeholder:"KEY"`
}

func (f secretKeyFlags) secretKeys() (keys db.SecretKeys, err error) {
	if keys.Main, err = db.ParseSecretKey(f.SecretKey); err != nil {
		return keys, fmt.Errorf("--secret-key %w", err)
	}
	if keys.Fallback, err = db.ParseSecretKey(f.FallbackSecretKey); err != nil {
		return keys, fmt.Errorf("--fallback-secret-key %w", err)
	}
	return keys, nil
}

// withSecrets is withApp for a command that uses the stored secrets. It refuses a weak key before it opens the database.
func (f secretKeyFlags) withSecrets(ctx context.Context, database databaseFlag, use func(*app.App) error) error {
	keys, err := f.secretKeys()
	if err != nil {
		return err
	}
	return database.withApp(ctx, func(a *app.App) error {
		if err := a.DB.UseSecretKeys(ctx, keys); err != nil {
			return withKeyAdvice(err)
		}
		return use(a)
	})
}

func withKeyAdvice(err error) error {
	const ifLost = "If the key is lost, run `autopilot secrets forget`"
	switch {
	case errors.Is(err, db.ErrSecretKeyMissing):
		return fmt.Errorf("%w: give it with --secret-key or AUTOPILOT_SECRET_KEY. %s", err, ifLost)
	case errors.Is(err, db.ErrSecretKeyWrong):
		return fmt.Errorf("%w: check --secret-key or AUTOPILOT_SECRET_KEY. To change keys, give the old one as --fallback-secret-key. %s", err, ifLost)
	case errors.Is(err, db.ErrSecretDamaged):
		return fmt.Errorf("%w: restore a backup, or remove it with `autopilot secrets forget` and the same key", err)
	}
	return err
}

type secretsCommands struct {
	Forget secretsForgetCommand `cmd:"" help:"Remove the secrets whose key is lost, so that the server can start. Stop every server first."`
}

type secretsForgetCommand struct {
	databaseFlag
	secretKeyFlags
	// No variable stands for this flag, so that nothing left in an environment can confirm a removal.
	Yes bool `help:"Remove them. Without this, they are only listed." env:"-"`
}

func (cmd secretsForgetCommand) Run(ctx context.Context) error {
	keys, err := cmd.secretKeys()
	if err != nil {
		return err
	}
	if db.DialectOf(cmd.DB) == db.SQLite {
		if err := db.RequireFile(cmd.DB); err != nil {
			return err
		}
	}
	database, err := db.Open(ctx, cmd.DB)
	if err != nil {
		return err
	}
	defer database.Close()

	forget := secretstore.ListLost
	if cmd.Yes {
		forget = secretstore.Forget
	}
	losses, err := forget(ctx, database, keys)
	if err != nil {
		return err
	}
	if len(losses) == 0 {
		fmt.Println("Every stored secret can be read, so there is none to remove.")
		return nil
	}

	if keys == (db.SecretKeys{}) {
		fmt.Println("No key was given, so every encrypted secret is listed." + cmd.keyAdvice())
	}
	fmt.Println("These cannot be read:")
	for _, loss := range losses {
		fmt.Printf("  %s: %s\n", cmp.Or(loss.Org, "All organizations"), loss.What)
	}
	fmt.Println(cmd.conclusion(losses))
	return nil
}

func (cmd secretsForgetCommand) keyAdvice() string {
	if cmd.Yes {
		return " If you have the key, restore your backup and set AUTOPILOT_SECRET_KEY."
	}
	return " If you have the key, set AUTOPILOT_SECRET_KEY and run this again."
}

func (cmd secretsForgetCommand) conclusion(losses []secretstore.Loss) string {
	if !cmd.Yes {
		return "Nothing was changed. To remove these for good, stop every server and add --yes."
	}
	text := "These were removed. Start the server with a key."
	if slices.ContainsFunc(losses, func(loss secretstore.Loss) bool { return loss.SignsOut }) {
		text += " Everyone must sign in again."
	}
	if slices.ContainsFunc(losses, func(loss secretstore.Loss) bool { return loss.Org != "" }) {
		text += " Admins must set up again what their organizations lost."
	}
	return text
}
