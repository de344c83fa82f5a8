package db

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup writes one moment's copy of the SQLite database at source to a new file, which appears only once it is whole.
// It does not migrate the source, so a newer binary can take the backup that precedes its own upgrade.
func Backup(ctx context.Context, source, file string) error {
	if err := errors.Join(RequireFile(source), requireAbsent(file)); err != nil {
		return err
	}
	folder, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return err
	}
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no folder %s; create it first", folder)
	}
	partial, err := os.CreateTemp(folder, filepath.Base(file)+".partial-*") // readable by its owner alone
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	database := openSQLite(source, "mode=rw", "")
	defer database.Close()
	if _, err := database.ExecContext(ctx, `SELECT 1 FROM `+versionTable); err != nil {
		return fmt.Errorf("%s cannot be read as an AutoPilot database: %w", source, err)
	}
	if _, err := database.ExecContext(ctx, `VACUUM INTO ?`, partial.Name()); err != nil {
		return fmt.Errorf("write %s: %w", file, err)
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), file); err != nil {
		return err
	}
	return syncFolder(folder)
}

func requireAbsent(file string) error {
	_, err := os.Lstat(file)
	switch {
	case err == nil:
		return fmt.Errorf("%s already exists; choose another name", file)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = folder.Sync() // some file systems cannot
	return folder.Close()
}
