package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"autopilot/domain"
	"autopilot/handlers/api"
	"autopilot/handlers/configfile"
)

// The exit statuses of the config commands are those of diff(1), so that a script can tell a difference from a failure.
const (
	exitDifferent = 1
	exitTrouble   = 2
)

type configCommands struct {
	Export configExportCommand `cmd:"" help:"Print an organization's settings as one YAML file. Each of these takes its key from $$AUTOPILOT_API_KEY."`
	Diff   configDiffCommand   `cmd:"" help:"Print what applying a file would change. Exits with 1 if there is anything, and 2 on trouble."`
	Apply  configApplyCommand  `cmd:"" help:"Make the settings what a file says, all or nothing."`
}

// troubleError is a failure that exits with exitTrouble.
type troubleError struct {
	error
}

// ExitCode implements kong.ExitCoder.
func (troubleError) ExitCode() int { return exitTrouble }

func asTrouble(err error) error {
	if err == nil {
		return nil
	}
	return troubleError{err}
}

type configExportCommand struct {
	serverFlag
}

func (cmd configExportCommand) Run(ctx context.Context) error {
	var export api.ConfigFile
	if err := cmd.call(ctx, http.MethodGet, api.ConfigPath, nil, &export); err != nil {
		return asTrouble(err)
	}
	_, err := fmt.Print(export.File)
	return asTrouble(err)
}

// configFileArgs takes --prune only from the command line, so that no stray variable removes settings.
type configFileArgs struct {
	serverFlag
	File  string `arg:"" help:"The YAML file, or - for standard input."`
	Prune bool   `env:"-" help:"Also remove, from the sections that the file has, whatever they lack."`
}

type configDiffCommand struct {
	configFileArgs
}

func (cmd configDiffCommand) Run(ctx context.Context, command *kong.Context) error {
	outcome, err := cmd.send(ctx, "diff")
	if err != nil {
		return asTrouble(err)
	}
	if _, err := fmt.Print(describeOutcome(outcome, false)); err != nil {
		return asTrouble(err)
	}
	if len(outcome.Changes) > 0 {
		command.Exit(exitDifferent) // a difference is an answer, so it comes with no error message
	}
	return nil
}

type configApplyCommand struct {
	configFileArgs
}

func (cmd configApplyCommand) Run(ctx context.Context) error {
	outcome, err := cmd.send(ctx, "apply")
	if errors.Is(err, errNoAnswer) {
		err = fmt.Errorf("%w\nEither all of the file was applied or none of it. It is safe to apply it again", err)
	}
	if err != nil {
		return asTrouble(err)
	}
	_, err = fmt.Print(describeOutcome(outcome, true))
	return asTrouble(err)
}

// send posts the file to a route, and reports its notes or its mistakes.
func (args configFileArgs) send(ctx context.Context, route string) (outcome api.ConfigOutcome, err error) {
	file, err := args.read()
	if err != nil {
		return outcome, err
	}

	err = args.call(ctx, http.MethodPost, fmt.Sprintf("%s/%s?prune=%t", api.ConfigPath, route, args.Prune), file, &outcome)
	if domain.CodeOf(err) == domain.CodeInvalid {
		for mistake := range strings.SplitSeq(err.Error(), "\n") {
			report("%s: %s", args.File, printable(mistake))
		}
		return outcome, errors.New("nothing was changed, because of what is wrong with the file")
	}
	for _, note := range outcome.Notes {
		report("%s: note: %s", args.File, printable(note))
	}
	return outcome, err
}

func (args configFileArgs) read() (file []byte, err error) {
	source := os.Stdin
	if args.File != "-" {
		if source, err = os.Open(args.File); err != nil {
			return nil, err
		}
		defer source.Close()
	}
	file, err = io.ReadAll(io.LimitReader(source, configfile.MaxBytes+1))
	if len(file) > configfile.MaxBytes {
		return nil, configfile.ErrTooLarge
	}
	return file, err
}
