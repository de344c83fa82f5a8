package db

import (
	"context"
	"database/sql"
	"errors"
)

// Watch tells whether anything has been committed to a SQLite database since some moment, by this process or another.
type Watch struct {
	conn    *sql.Conn // a data version means nothing on another connection
	version int64
}

// Watch starts watching now. It holds a connection until it is closed.
func (d *DB) Watch(ctx context.Context) (*Watch, error) {
	conn, err := d.readers.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &Watch{conn: conn}
	if w.version, err = w.read(ctx); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return w, nil
}

// Changed reports whether there has been a commit.
func (w *Watch) Changed(ctx context.Context) (bool, error) {
	version, err := w.read(ctx)
	return version != w.version, err
}

func (w *Watch) read(ctx context.Context) (version int64, err error) {
	err = w.conn.QueryRowContext(ctx, `PRAGMA data_version`).Scan(&version)
	return version, wrap("read the data version", err)
}

// Close gives the connection back.
func (w *Watch) Close() error {
	return w.conn.Close()
}
