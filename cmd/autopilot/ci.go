package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/rollout"
	"autopilot/handlers/github/convert"
	"autopilot/handlers/github/convert/yamltext"
	"autopilot/views/format"
	"autopilot/views/ui"
)

type ciCommands struct {
	Convert convertCommand `cmd:"" help:"Add the routing job to workflow files, or take it out again."`
}

// convertCommand takes --write, --check and --undo only from the command line, so that no stray variable changes files.
type convertCommand struct {
	Paths          []string `arg:"" name:"path" help:"Workflow files, a folder of them, or a folder with repositories in it."`
	Write          bool     `env:"-" xor:"write" help:"Change the files. Without this, print the change as a diff."`
	Check          bool     `env:"-" xor:"write" help:"Exit with status 1 if a file would change."`
	Undo           bool     `env:"-" help:"Take the routing job out, and put back what was there."`
	APIURL         string   `name:"api-url" placeholder:"URL" help:"The address at which GitHub's runners reach the server."`
	Action         string   `placeholder:"OWNER/REPO/clients/action@REF" help:"Where your copy of the action is."`
	Keyless        bool     `help:"Prove the repository with GitHub's own token, in place of the secret AUTOPILOT_API_KEY."`
	IncludeDeploys bool     `help:"Also route the jobs that deploy or publish."`
	RunsOn         string   `placeholder:"LABEL" help:"The runner of the routing job, if not ubuntu-slim. Enterprise Server needs one of your own."`
}

// convertTally counts what became of the files and their jobs.
type convertTally struct {
	files, changed, failed int
	jobs, routed           int
}

func (cmd convertCommand) Run() error {
	change, err := cmd.change()
	if err != nil {
		return err
	}

	var tally convertTally
	for _, file := range findWorkflowFiles(cmd.Paths) {
		err := file.err
		if err == nil {
			err = cmd.convertFile(file.path, change, &tally)
		}
		if lineError, hasLine := errors.AsType[*yamltext.Error](err); hasLine {
			tally.failed++
			report("%s:%d: error: %s", file.path, lineError.Line, lineError.Message)
		} else if errors.Is(err, convert.ErrNotWorkflow) && !file.isNamed {
			report("%s: skipped: %v", file.path, err)
		} else if err != nil {
			tally.failed++
			report("%s: error: %v", file.path, err)
		}
	}

	report("%s", cmd.summary(tally))
	if tally.failed > 0 {
		return fmt.Errorf("%s left unchanged because of an error", format.Plural(tally.failed, "path was", "paths were"))
	}
	if cmd.Check && tally.changed > 0 {
		return errors.New("not every workflow is up to date")
	}
	return nil
}

// change returns what to do to each file's text.
func (cmd convertCommand) change() (func(string) (rollout.Conversion, error), error) {
	if cmd.Undo {
		return convert.Undo, nil
	}

	options, err := rollout.Options{APIURL: cmd.APIURL, Action: cmd.Action, RunsOn: cmd.RunsOn, Keyless: cmd.Keyless, IncludeDeploys: cmd.IncludeDeploys}.Parse()
	if err != nil {
		problems := domain.Map(domain.FieldErrorsOf(err), func(problem domain.FieldError) string {
			return "--" + strings.ReplaceAll(problem.Field, "_", "-") + " " + problem.Message
		})
		return nil, errors.New(strings.Join(problems, "\n"))
	}
	for _, doubt := range options.Doubts() {
		report("warning: %s", doubt)
	}
	if ui.IsPrivateURL(options.APIURL) && options.RunsOn == rollout.DefaultRunsOn {
		report("warning: GitHub's own runners cannot reach %s.", options.APIURL)
	}
	return func(text string) (rollout.Conversion, error) { return convert.Convert(text, options) }, nil
}

func (cmd convertCommand) convertFile(path string, change func(string) (rollout.Conversion, error), tally *convertTally) error {
	before, err := readWorkflowFile(path)
	if err != nil {
		return err
	}
	conversion, err := change(before)
	if err != nil {
		return err
	}

	if conversion.Text != before {
		if !cmd.Write {
			fmt.Print(convert.Diff(relativePath(path), before, conversion.Text))
		} else if err := os.WriteFile(path, []byte(conversion.Text), 0o644); err != nil {
			return err
		}
		tally.changed++
	}
	tally.files++
	tally.jobs += len(conversion.Jobs)
	tally.routed += conversion.Routed()

	for _, job := range conversion.Jobs {
		if job.Reason != "" {
			report("%s:%d: %s is left alone: %s", path, job.Line, job.Key, job.Explanation())
		}
	}
	for _, note := range conversion.Notes {
		report("%s: note: %s", path, note)
	}
	return nil
}

func readWorkflowFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err) // the report names the file
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, convert.MaxBytes+1))
	return string(text), err
}

func (cmd convertCommand) summary(t convertTally) string {
	files := fmt.Sprintf("%s of %s", format.Count(t.changed), format.Plural(t.files, "workflow", "workflows"))
	summary := "Changed " + files + "."
	if !cmd.Write {
		summary = "This would change " + files + "."
	}
	if !cmd.Undo {
		summary += fmt.Sprintf(" Jobs routed: %s of %s.", format.Count(t.routed), format.Count(t.jobs))
	}
	if !cmd.Write && t.changed > 0 {
		summary += " Add --write to make the change."
	}
	return summary
}

// report writes to standard error, so that standard output is the diff alone.
func report(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}
