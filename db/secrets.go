package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
)

type encryptionRow struct {
	KeyID    string `db:"key_id"`
	Scrubbed bool   `db:"scrubbed"`
}

var encryptionTable = NewTable[encryptionRow]("secret_encryption", "key_id")

func readEncryption(ctx context.Context, q Querier) (state encryptionRow, encrypted bool, err error) {
	return Find[encryptionRow](ctx, q, "find the key of the secrets", `SELECT key_id, scrubbed FROM secret_encryption`)
}

// UseSecretKeys fails unless keys can read every stored secret. It then puts them all under keys.Main, if there is one, in one
// transaction. A command that touches no secret need not call it.
func (d *DB) UseSecretKeys(ctx context.Context, keys SecretKeys) error {
	d.keys.Store(&keys)

	// Most starts find nothing to do, and so need not wait for the writers.
	var plan encryptionPlan
	err := d.Read(ctx, func(tx Tx) (err error) {
		plan, err = planEncryption(ctx, tx, keys)
		return err
	})
	if err != nil {
		return err
	}

	if plan.hasWork() {
		err := d.WriteLocked(ctx, secretsLock, func(tx Tx) (err error) {
			if plan, err = planEncryption(ctx, tx, keys); err != nil {
				return err
			}
			return plan.apply(ctx, tx)
		})
		if err != nil {
			return err
		}
		slog.InfoContext(ctx, "the stored secrets are now encrypted under --secret-key", "changed", len(plan.stale))
	}

	// The secrets are usable either way, so this must not keep the server down.
	if err := d.scrub(ctx); err != nil {
		slog.ErrorContext(ctx, "the database's files may still hold earlier copies of the secrets; the next start will try again", "error", err)
	}
	return nil
}

// encryptionPlan is what it takes to have every secret under one key.
type encryptionPlan struct {
	key      *SecretKey // nil if they stay as given
	isNewKey bool
	stale    []storedSecret
}

func (p encryptionPlan) hasWork() bool {
	return p.isNewKey || len(p.stale) > 0
}

func planEncryption(ctx context.Context, tx Tx, keys SecretKeys) (plan encryptionPlan, err error) {
	state, encrypted, err := readEncryption(ctx, tx)
	if err != nil {
		return plan, err
	}
	if encrypted {
		if plan.key, err = keys.find(state.KeyID); err != nil {
			return plan, err
		}
	}
	if keys.Main != nil && keys.Main.id != state.KeyID {
		plan.key = keys.Main
		plan.isNewKey = true
	}

	secrets, err := listSecrets(ctx, tx, keys)
	for _, s := range secrets {
		if s.err != nil {
			return plan, fmt.Errorf("%s of %s: %w", s.column, strings.Join(s.row, " "), s.err)
		}
		if plan.key != nil && !strings.HasPrefix(s.stored, sealedPrefix+plan.key.id) {
			plan.stale = append(plan.stale, s)
		}
	}
	return plan, err
}

func (p encryptionPlan) apply(ctx context.Context, tx Tx) error {
	if !p.hasWork() { // another server has done it
		return nil
	}
	for _, s := range p.stale {
		where, args := s.column.whereRow(s.row)
		args = append([]any{s.column.seal(p.key, s.secret, s.row)}, args...)
		if err := Exec(ctx, tx, "encrypt "+s.column.String(), `UPDATE `+s.column.table+` SET `+s.column.name+` = ?`+where, args...); err != nil {
			return err
		}
	}

	if err := Exec(ctx, tx, "forget the key of the secrets", `DELETE FROM secret_encryption`); err != nil {
		return err
	}
	return encryptionTable.Insert(ctx, tx, encryptionRow{KeyID: p.key.id, Scrubbed: tx.dialect != SQLite})
}

// storedSecret is one value of a SecretColumn, with the secret that it stands for or the reason why that cannot be read.
type storedSecret struct {
	column SecretColumn
	row    []string
	stored string
	secret string
	err    error
}

func listSecrets(ctx context.Context, tx Tx, keys SecretKeys) (secrets []storedSecret, err error) {
	type valueRow struct {
		Row    string `db:"row_key"`
		Stored string `db:"stored"`
	}
	for _, c := range secretColumns {
		// No primary key of these tables has a slash in it.
		rows, err := Select[valueRow](ctx, tx, "list "+c.String(),
			`SELECT `+strings.Join(c.key, ` || '/' || `)+` AS row_key, `+c.name+` AS stored FROM `+c.table+` WHERE `+c.name+` <> '' ORDER BY 1`)
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			s := storedSecret{column: c, row: strings.SplitN(r.Row, "/", len(c.key)), stored: r.Stored}
			s.secret, s.err = c.open(keys, s.stored, s.row)
			secrets = append(secrets, s)
		}
	}
	return secrets, nil
}

// scrub rids SQLite's files of what the secrets were before they were last encrypted. Only a rewrite of the whole file does
// that, since one that was replaced long ago may lie in a free page, or in the unused part of any other.
func (d *DB) scrub(ctx context.Context) error {
	state, encrypted, err := readEncryption(ctx, d)
	if !encrypted || state.Scrubbed {
		return err
	}

	if d.dialect == SQLite {
		slog.InfoContext(ctx, "rewriting the database file, so that it keeps no earlier copy of a secret")
		if err := d.rewriteFile(ctx); err != nil {
			return err
		}
	}
	return Exec(ctx, d, "note that the files are scrubbed", `UPDATE secret_encryption SET scrubbed = TRUE WHERE key_id = ?`, state.KeyID)
}

func (d *DB) rewriteFile(ctx context.Context) error {
	err := sortingOnDisk(ctx, d.dialect, d.writers.DB, func() error {
		_, err := d.writers.ExecContext(ctx, `VACUUM`)
		return err
	})
	if err != nil {
		return fmt.Errorf("rewrite the file: %w", err)
	}

	var blocked bool
	var frames, copied int64
	if err := d.writers.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &frames, &copied); err != nil {
		return fmt.Errorf("empty the log: %w", err)
	}
	if blocked {
		return errors.New("empty the log: another process is still reading it")
	}
	return nil
}

// LostSecret is a row with a secret that cannot be read.
type LostSecret struct {
	Table string
	Row   []string // the values of its primary key
}

// ForgetLostSecrets calls remove for each row with a secret that keys cannot read, which must delete it through tx.
// If keys lack the database's own, the database is then under none, as a new one is.
func ForgetLostSecrets(ctx context.Context, tx Tx, keys SecretKeys, remove func(LostSecret) error) error {
	if err := Lock(ctx, tx, secretsLock); err != nil {
		return err
	}
	secrets, err := listSecrets(ctx, tx, keys)
	if err != nil {
		return err
	}
	removed := map[string]bool{}
	for _, s := range secrets {
		id := s.column.table + "/" + strings.Join(s.row, "/")
		if s.err == nil || removed[id] {
			continue
		}
		removed[id] = true
		if err := remove(LostSecret{Table: s.column.table, Row: s.row}); err != nil {
			return err
		}
	}

	state, encrypted, err := readEncryption(ctx, tx)
	if !encrypted {
		return err
	}
	if _, err := keys.find(state.KeyID); err == nil {
		return nil
	}
	return Exec(ctx, tx, "forget the key of the secrets", `DELETE FROM secret_encryption`)
}
