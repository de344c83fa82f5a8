package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"golang.org/x/term"

	"autopilot/cmd/autopilot/app"
	"autopilot/domain/account"
)

type userCommands struct {
	Add           userAddCommand           `cmd:"" help:"Add a person to an organization, creating either if new. Reads the password from standard input."`
	ResetPassword userResetPasswordCommand `cmd:"" help:"Set a password from standard input, and end the user's sign-ins."`
}

type userAddCommand struct {
	databaseFlag
	Email string `help:"The person's email address." required:""`
	Org   string `help:"The organization's name." required:"" placeholder:"NAME"`
	Role  string `help:"owner, admin or member." required:""`
}

func (cmd userAddCommand) Run(ctx context.Context) error {
	password, err := readPassword()
	if err != nil {
		return err
	}
	return cmd.withApp(ctx, func(a *app.App) error {
		added, err := a.Accounts.Operator.AddUser(ctx, account.NewUser{Email: cmd.Email, Password: password, Org: cmd.Org}, cmd.Role)
		if err != nil {
			return err
		}
		printAdded(added)
		return nil
	})
}

func printAdded(added account.AddedUser) {
	if added.CreatedOrg {
		fmt.Printf("Created the organization %s, since none had that name.\n", added.Org.Name)
	}
	fmt.Printf("Added %s to %s as %s.\n", added.User.Email, added.Org.Name, added.Role)
	if added.HadAccount {
		fmt.Println("They already had an account, and keep its password. To change it, run `autopilot user reset-password`.")
	}
	if !added.OrgHasOwner {
		fmt.Printf("%s has no owner, so nobody can change its roles or remove people. Add someone with --role owner.\n", added.Org.Name)
	}
}

type userResetPasswordCommand struct {
	databaseFlag
	Email string `help:"The person's email address." required:""`
}

func (cmd userResetPasswordCommand) Run(ctx context.Context) error {
	password, err := readPassword()
	if err != nil {
		return err
	}
	return cmd.withApp(ctx, func(a *app.App) error {
		if err := a.Accounts.Operator.ResetPassword(ctx, cmd.Email, password); err != nil {
			return err
		}
		fmt.Printf("Changed the password of %s, and ended their sign-ins.\n", cmd.Email)
		return nil
	})
}

// readPassword reads a line, without showing it on a terminal.
func readPassword() (string, error) {
	stdin := int(os.Stdin.Fd())
	if term.IsTerminal(stdin) {
		fmt.Fprint(os.Stderr, "Password: ")
		defer fmt.Fprintln(os.Stderr)
		password, err := term.ReadPassword(stdin)
		return string(password), err
	}
	lines := bufio.NewScanner(os.Stdin)
	lines.Scan()
	return lines.Text(), lines.Err()
}
