package harness

import (
	"fmt"
	"net/url"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// pgBouncerEnv names the program.
const pgBouncerEnv = "AUTOPILOT_TEST_PGBOUNCER"

// Taking the sessions in turn gives a client another one for each transaction, as happens under load.
const pgBouncerConfig = `
[databases]
* = host=%s port=%s
[pgbouncer]
unix_socket_dir = %s
listen_port = 5432
auth_type = trust
auth_file = users
pool_mode = %s
default_pool_size = %d
server_round_robin = 1
log_connections = 0
log_disconnections = 0
`

// StartPgBouncer puts a pooler with so many sessions before the database at a postgres:// URL, and returns its URL through that.
func StartPgBouncer(t testing.TB, database, mode string, sessions int) string {
	t.Helper()
	program := programFrom(t, pgBouncerEnv)
	target, err := url.Parse(database)
	require.NoError(t, err)
	password, _ := target.User.Password()

	d := newDaemon(t)
	d.write("users", fmt.Sprintf("%q %q\n", target.User.Username(), password))
	d.write("pgbouncer.ini", fmt.Sprintf(pgBouncerConfig, target.Hostname(), target.Port(), d.dir, mode, sessions))
	d.start(syscall.SIGKILL, program, "pgbouncer.ini")

	pooled := newProxy(t, target, d.socket()).URL
	awaitConnection(t, pooled)
	return pooled
}
