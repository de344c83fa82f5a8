package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"sync"

	"autopilot/db"
)

// hangableDatabase is the large server's database, at a target that can be made to hang.
type hangableDatabase struct {
	target    string
	whileHung func(func() error) error
}

func (b *bench) hangable(ctx context.Context) (hangableDatabase, error) {
	if b.Postgres != "" {
		return b.behindProxy(ctx)
	}

	// Nothing makes SQLite's readers wait in WAL mode, so the worst that another process can do is to hold the write lock.
	return hangableDatabase{target: b.large.database, whileHung: func(during func() error) error {
		other, err := db.Open(ctx, b.large.database)
		if err != nil {
			return err
		}
		return errors.Join(other.Write(ctx, func(db.Tx) error { return during() }), other.Close())
	}}, nil
}

// behindProxy puts a proxy before PostgreSQL. While it hangs, it keeps connections open and forwards nothing.
func (b *bench) behindProxy(ctx context.Context) (hangableDatabase, error) {
	target, err := url.Parse(b.large.database)
	if err != nil {
		return hangableDatabase{}, err
	}
	upstream := target.Host
	if target.Port() == "" {
		upstream += ":5432"
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return hangableDatabase{}, err
	}
	b.onCleanup(listener.Close)

	var gate sync.RWMutex
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(ctx, client, upstream, &gate)
		}
	}()
	target.Host = listener.Addr().String()
	return hangableDatabase{target: target.String(), whileHung: func(during func() error) error {
		gate.Lock()
		defer gate.Unlock()
		return during()
	}}, nil
}

func forward(ctx context.Context, client net.Conn, upstream string, gate *sync.RWMutex) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(gatedWriter{to: server, gate: gate}, client) // Both sides are closed however a copy ends.
	}()
	_, _ = io.Copy(gatedWriter{to: client, gate: gate}, server)
}

// gatedWriter waits while gate is locked.
type gatedWriter struct {
	to   io.Writer
	gate *sync.RWMutex
}

func (w gatedWriter) Write(data []byte) (int, error) {
	w.gate.RLock()
	defer w.gate.RUnlock()
	return w.to.Write(data)
}
