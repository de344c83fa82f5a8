package harness

import (
	"net/url"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// postgresBinEnv names the folder of PostgreSQL's programs.
const postgresBinEnv = "AUTOPILOT_TEST_POSTGRES_BIN"

// Postgres is a server of a test's own, which it may crash or promote.
type Postgres struct {
	daemon
	bin   string
	crash func()
}

// StartReplicated starts a primary and its synchronous standby. The primary is tuned for speed: a commit waits for the standby
// only if its transaction asks to.
func StartReplicated(t testing.TB) (primary, standby *Postgres) {
	t.Helper()
	bin := programFrom(t, postgresBinEnv)

	primary = &Postgres{daemon: newDaemon(t), bin: bin}
	primary.run(filepath.Join(bin, "initdb"), "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C", "--no-sync", "--pgdata=data")
	primary.serve("-c", "synchronous_standby_names=*", "-c", "synchronous_commit=off")

	standby = &Postgres{daemon: newDaemon(t), bin: bin}
	standby.run(filepath.Join(bin, "pg_basebackup"),
		"--host", primary.dir, "--port=5432", "--username=postgres", "--checkpoint=fast", "--write-recovery-conf", "--no-sync", "--pgdata=data")
	standby.serve()
	return primary, standby
}

func (p *Postgres) serve(settings ...string) {
	p.t.Helper()
	args := append([]string{"-D", "data", "-h", "", "-k", p.dir, "-p", "5432", "-c", "fsync=off", "-c", "shared_buffers=16MB"}, settings...)
	p.crash = p.start(syscall.SIGQUIT, filepath.Join(p.bin, "postgres"), args...)
	awaitConnection(p.t, p.socketURL())
}

func awaitConnection(t testing.TB, target string) {
	t.Helper()
	require.Eventually(t, func() bool {
		conn, err := pgx.Connect(t.Context(), target)
		return err == nil && conn.Close(t.Context()) == nil
	}, startTimeout, 20*time.Millisecond)
}

func (p *Postgres) socketURL() string {
	return "postgres://postgres@/postgres?port=5432&host=" + p.dir
}

// NewAddress returns an address on loopback that leads to the server.
func (p *Postgres) NewAddress() *Proxy {
	p.t.Helper()
	return newProxy(p.t, &url.URL{Scheme: "postgres", User: url.User("postgres"), Path: "postgres"}, p.socket())
}

// Exec runs statements, each on its own.
func (p *Postgres) Exec(statements ...string) {
	p.t.Helper()
	conn, err := pgx.Connect(p.t.Context(), p.socketURL())
	require.NoError(p.t, err)
	defer conn.Close(p.t.Context())
	for _, statement := range statements {
		_, err := conn.Exec(p.t.Context(), statement)
		require.NoError(p.t, err)
	}
}

// Crash ends the server at once, with no checkpoint.
func (p *Postgres) Crash() {
	p.crash()
}

// ReturnAsStandby starts a crashed server again. It answers reads and follows no primary, so its data grows stale.
func (p *Postgres) ReturnAsStandby() {
	p.t.Helper()
	p.write("data/standby.signal", "")
	p.serve()
}

// Promote makes a standby a primary, and waits until it is one.
func (p *Postgres) Promote() {
	p.t.Helper()
	p.Exec(`SELECT pg_promote()`)
}
