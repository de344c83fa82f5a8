package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"autopilot/cmd/autopilot/app"
	"autopilot/cmd/autopilot/demo"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers"
)

type demoCommand struct {
	addressFlag
}

func (cmd demoCommand) Run(ctx context.Context) (err error) {
	if err := checkAddress(ctx, "--addr", cmd.Addr); err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "autopilot-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	return withAppOn(ctx, filepath.Join(dir, "demo.db"), func(a *app.App) error {
		fmt.Println("Generating sample activity…")
		user := account.NewUser{Email: "demo@example.com", Password: rand.Text()[:12], Org: "Sample"}
		owner, err := demo.AddOwner(ctx, a.DB, user, time.Now())
		if err != nil {
			return err
		}
		everyScope := domain.Map(account.Scopes, func(scope account.Scope) string { return string(scope) })
		key, err := a.Accounts.Keys.Create(ctx, owner, account.NewKey{Name: "Demo", Scopes: everyScope, ForOrganization: true})
		if err != nil {
			return err
		}
		if err := demo.Fill(ctx, a.DB, owner, time.Now()); err != nil {
			return err
		}
		return cmd.serve(ctx, a, handlers.Config{Sample: true}, func(string) error {
			_, err := fmt.Printf("\n  Email:    %s\n  Password: %s\n  API key:  %s\n\n", user.Email, user.Password, key)
			return err
		})
	})
}
