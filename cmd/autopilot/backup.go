package main

import (
	"context"
	"fmt"

	"autopilot/db"
)

type backupCommand struct {
	databaseFlag
	File string `arg:"" help:"The file to write. It must not exist."`
}

func (cmd backupCommand) Run(ctx context.Context) error {
	if err := db.Backup(ctx, cmd.DB, cmd.File); err != nil {
		return err
	}
	_, err := fmt.Printf("Backed up %s to %s.\n", cmd.DB, cmd.File)
	return err
}
