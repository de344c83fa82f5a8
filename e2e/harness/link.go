package harness

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Link is the network between a server and its PostgreSQL, for a test to break.
type Link struct {
	URL string // the database, by way of the link

	mu      sync.Mutex
	up      context.Context // ends when the link is cut
	cut     context.CancelFunc
	stalled sync.RWMutex
}

// LinkTo returns a working link to a postgres:// URL.
func LinkTo(t testing.TB, database string) *Link {
	t.Helper()
	target, err := url.Parse(database)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	upstream := target.Host
	target.Host = listener.Addr().String()

	l := &Link{URL: target.String()}
	l.mend()
	t.Cleanup(func() {
		listener.Close()
		l.Cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go l.carry(conn, upstream)
		}
	}()
	return l
}

// Cut drops every connection, open or new, as a database that has crashed does.
func (l *Link) Cut() (mend func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
	return l.mend
}

// Stall passes nothing on and drops nothing, as a broken network does.
func (l *Link) Stall() (mend func()) {
	l.stalled.Lock()
	return sync.OnceFunc(l.stalled.Unlock)
}

func (l *Link) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up, l.cut = context.WithCancel(context.Background())
}

func (l *Link) carry(client net.Conn, upstream string) {
	defer client.Close()
	l.mu.Lock()
	ctx, hangUp := context.WithCancel(l.up)
	l.mu.Unlock()
	defer hangUp()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return
	}
	defer server.Close()
	pass := func(to, from net.Conn) {
		defer hangUp()
		_, _ = io.Copy(to, gatedReader{ctx: ctx, from: from, gate: &l.stalled}) // however it ends, both sides are closed
	}
	go pass(server, client)
	go pass(client, server)
	<-ctx.Done()
}

// gatedReader holds back what it reads while gate is locked, and loses it once ctx has ended.
type gatedReader struct {
	ctx  context.Context
	from io.Reader
	gate *sync.RWMutex
}

func (g gatedReader) Read(buffer []byte) (int, error) {
	n, err := g.from.Read(buffer)
	g.gate.RLock()
	defer g.gate.RUnlock()
	if g.ctx.Err() != nil {
		return 0, g.ctx.Err()
	}
	return n, err
}
