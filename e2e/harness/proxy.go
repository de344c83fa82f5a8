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

// Proxy is a TCP proxy between a server and its PostgreSQL, with which a test injects network faults.
type Proxy struct {
	URL  string // the database's URL through the proxy
	Host string // the host and port in it

	mu         sync.Mutex
	upstream   net.Addr
	connected  context.Context // canceled by Disconnect
	disconnect context.CancelFunc
	stalled    sync.RWMutex
}

// NewProxy starts a proxy to the database at a postgres:// URL.
func NewProxy(t testing.TB, database string) *Proxy {
	t.Helper()
	target, err := url.Parse(database)
	require.NoError(t, err)
	upstream, err := net.ResolveTCPAddr("tcp", target.Host)
	require.NoError(t, err)
	return newProxy(t, target, upstream)
}

func newProxy(t testing.TB, target *url.URL, upstream net.Addr) *Proxy {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	target.Host = listener.Addr().String()

	p := &Proxy{URL: target.String(), Host: target.Host, upstream: upstream}
	p.restore()
	t.Cleanup(func() {
		listener.Close()
		p.Disconnect()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(conn)
		}
	}()
	return p
}

// Disconnect drops every open and new connection, as a crashed database does.
func (p *Proxy) Disconnect() (restore func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.disconnect()
	return p.restore
}

// Stall keeps connections open but forwards nothing, as a broken network does.
func (p *Proxy) Stall() (restore func()) {
	p.stalled.Lock()
	return sync.OnceFunc(p.stalled.Unlock)
}

// MoveTo sends new connections to another server and leaves the open ones alone, as a changed DNS record does.
func (p *Proxy) MoveTo(server *Postgres) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.upstream = server.socket()
}

func (p *Proxy) restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connected, p.disconnect = context.WithCancel(context.Background())
}

func (p *Proxy) forward(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	ctx, cancel := context.WithCancel(p.connected)
	upstream := p.upstream
	p.mu.Unlock()
	defer cancel()
	server, err := new(net.Dialer).DialContext(ctx, upstream.Network(), upstream.String())
	if err != nil {
		return
	}
	defer server.Close()
	pipe := func(to, from net.Conn) {
		defer cancel()
		_, _ = io.Copy(to, gatedReader{ctx: ctx, from: from, gate: &p.stalled}) // Both sides are closed however the copy ends.
	}
	go pipe(server, client)
	go pipe(client, server)
	<-ctx.Done()
}

// gatedReader holds back what it reads while gate is locked, and discards it once ctx is canceled.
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
