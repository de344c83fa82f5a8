package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"autopilot/cmd/autopilot/app"
	"autopilot/handlers/billfile"
	"autopilot/views/billingtab"
)

const progressStepBytes = 10e6

type billsCommands struct {
	Import billsImportCommand `cmd:"" help:"Import a bill. It replaces what was imported for the same provider and days."`
}

type billsImportCommand struct {
	databaseFlag
	File string `arg:"" help:"GitHub's usage report, Modal's billing report, or a CSV file with provider, date or month, and amount_usd."`
	Org  string `help:"The organization's name." required:"" placeholder:"NAME"`
}

func (cmd billsImportCommand) Run(ctx context.Context) error {
	file, err := os.Open(cmd.File)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > billfile.MaxBytes {
		return billfile.ErrTooLarge
	}

	return cmd.withApp(ctx, func(a *app.App) error {
		operator, err := a.Accounts.Operator.In(ctx, cmd.Org)
		if err != nil {
			return err
		}
		lines := billfile.Read(&progressReader{file: file, size: info.Size(), out: os.Stderr})
		bill, err := a.Bills.Import(ctx, operator, filepath.Base(cmd.File), lines)
		if err != nil {
			return err
		}
		_, err = fmt.Println(billingtab.DescribeImport(bill))
		return err
	})
}

// progressReader prints whole lines, which read as well in a log as on a terminal.
type progressReader struct {
	file          io.Reader
	out           io.Writer
	size          int64 // 0 for a pipe
	read, printed int64
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.file.Read(buffer)
	p.read += int64(n)
	if p.read-p.printed >= progressStepBytes {
		p.printed = p.read
		progress := fmt.Sprintf("Read %d MB", p.read/1e6)
		if p.size > 0 {
			progress += fmt.Sprintf(" of %d MB (%d%%)", p.size/1e6, 100*p.read/p.size)
		}
		_, _ = fmt.Fprintln(p.out, progress) // The import matters more than its progress.
	}
	return n, err
}
