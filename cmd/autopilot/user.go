package main

import (
	"bufio"
	"cmp"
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
	Unlink        userUnlinkCommand        `cmd:"" help:"Part an account from its identity at the provider of single sign-on, and end its sign-ins."`
}

type userAddCommand struct {
	databaseFlag
	Email string `help:"The person's email address." required:""`
	Org   string `help:"The organization's name." required:"" placeholder:"NAME"`
	Role  string `help:"owner, admin or member." required:""`

	NoPassword bool      `help:"Read no password, for someone who will use single sign-on."`
	PublicURL  publicURL `help:"Where users reach the server, for the link of an invitation." placeholder:"URL"`
}

func (cmd userAddCommand) Run(ctx context.Context) (err error) {
	input := account.NewUser{Email: cmd.Email, Org: cmd.Org}
	if !cmd.NoPassword {
		if input.Password, err = readPassword(); err != nil {
			return err
		}
	}
	return cmd.withApp(ctx, func(a *app.App) error {
		add := a.Accounts.Operator.AddUser
		if cmd.NoPassword {
			add = a.Accounts.Operator.AddUserWithoutPassword
		}
		added, err := add(ctx, input, cmd.Role)
		if err != nil {
			return err
		}
		cmd.print(added)
		return nil
	})
}

func (cmd userAddCommand) print(added account.AddedUser) {
	if added.CreatedOrg {
		fmt.Printf("Created the organization %s, since none had that name.\n", added.Org.Name)
	}
	if added.InvitationToken != "" {
		fmt.Printf("Invited %s to %s as %s, and did not add them yet.\n", added.User.Email, added.Org.Name, added.Role)
		fmt.Println("Their account may have come from another organization's invitation, whose maker could have chosen its password.")
		fmt.Printf("Send them this link, which works once, for 7 days:\n\n  %s/invitations/%s\n\n", cmp.Or(string(cmd.PublicURL), "http://YOUR-SERVER"), added.InvitationToken)
		return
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

type userUnlinkCommand struct {
	databaseFlag
	Email string `help:"The account's email address." required:""`
}

func (cmd userUnlinkCommand) Run(ctx context.Context) error {
	return cmd.withApp(ctx, func(a *app.App) error {
		if err := a.Accounts.Operator.Unlink(ctx, cmd.Email); err != nil {
			return err
		}
		fmt.Printf("Unlinked %s. Whoever next signs in with that address can link the account, and gets its roles.\n", cmd.Email)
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
