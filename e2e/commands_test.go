package e2e

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestKeyCreatePrintsOnlyTheKey(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Member)

	output := server.Run("key", "create", "--email", strings.ToUpper(email), "--org", " acme ", "--scopes", "Focus:Read, ci:route")
	require.Regexp(t, `^ap_\w{26}\n$`, output)
	require.Equal(t, "UTC", server.WithKey(strings.TrimSpace(output)).Get("/api/v1/tenant").Data()["time_zone"])
}

func TestResetPasswordEndsSignIns(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	before := server.SignedIn(email)

	_, err := server.Try("saved on Windows\r\n", "user", "reset-password", "--email", email)
	require.NoError(t, err)

	before.Get("/api/v1/tenant").Refused(http.StatusUnauthorized)
	require.Equal(t, http.StatusUnauthorized, before.Post("/login", url.Values{"email": {email}, "password": {apptest.Password}}).Status)
	before.SignIn(email, "saved on Windows")
}

func TestCommandErrorsNameTheCause(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	email := installation.AddUser(account.Owner)
	for want, args := range map[string][]string{
		"role: must be":           {"user", "add", "--email", "new@example.com", "--org", "Acme", "--role", "boss"},
		"password: must be":       {"user", "add", "--email", "new@example.com", "--org", "Acme", "--role", "admin"},
		"is already in":           {"user", "add", "--email", email, "--org", "ACME", "--role", "admin"},
		"there is no user":        {"user", "reset-password", "--email", "nobody@example.com"},
		"no organization named":   {"key", "create", "--email", email, "--org", "Other", "--scopes", "ci:route"},
		`"everything" is not one`: {"key", "create", "--email", email, "--org", "Acme", "--scopes", "everything"},
		"a scheme and a host":     {"serve", "--public-url", "autopilot.example.com"},
		"at most a path":          {"serve", "--public-url", "https://example.com/autopilot?org=1"},
		"one slash between them":  {"serve", "--public-url", "https://example.com/my tools/../autopilot"},
		"without /api/v1":         {"serve", "--public-url", "https://example.com/autopilot/api/v1/"},
		"AutoPilot's own address": {"serve", "--addr", "127.0.0.1:0", "--public-url", "https://example.com/login"},
		"an address or a range":   {"serve", "--trusted-proxy", "nginx"},
		"unable to open database": {"serve", "--db", "no/such/folder/autopilot.db"},
	} {
		stdout, err := installation.Try("short\n", args...)
		require.ErrorContains(t, err, want)
		require.NotContains(t, stdout, "ap_")
	}
}

func TestACommandSaysWhenItCreatesADatabase(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	importPrices := func() string {
		output, err := installation.Command("prices", "import", testdata("prices.json")).CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	require.Contains(t, importPrices(), "created a new database")
	require.NotContains(t, importPrices(), "created a new database")
}

func TestFlagsAreReadFromTheEnvironment(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	installation.Env = []string{"AUTOPILOT_DB=elsewhere.db", "AUTOPILOT_PUBLIC_URL=https://autopilot.example.com/"}
	require.Contains(t, installation.Serve().Output(), "https://autopilot.example.com/setup/")
	require.FileExists(t, installation.Dir+"/elsewhere.db")
	require.Regexp(t, `^autopilot \S+, commit \w+\ntime zones \d{4}[a-z]+, .+\n$`, installation.Run("version"))
}

func TestSIGTERMLetsAnOpenRequestFinish(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	form := url.Values{"email": {server.AddUser(account.Owner)}, "password": {apptest.Password}}.Encode()

	// With Expect, the first byte of the body is asked for only once the handler is reading it.
	body, send := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		_, _ = io.WriteString(send, form[:1])
		go func() { stopped <- server.Stop() }()
		time.Sleep(200 * time.Millisecond)
		_, err := io.WriteString(send, form[1:])
		send.CloseWithError(err)
	}()

	response := apptest.NewClient(t, server.URL).With("Expect", "100-continue").Post("/login", body)
	require.Equal(t, http.StatusSeeOther, response.Status)
	require.NoError(t, <-stopped)
}

func TestUserAddSaysWhenItCreatesAnOrganizationWithNoOwner(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	installation.AddUser(account.Owner)
	add := func(email, org string) string {
		output, err := installation.Try(apptest.Password+"\n", "user", "add", "--email", email, "--org", org, "--role", "member")
		require.NoError(t, err)
		return output
	}

	require.Equal(t, "Added ada@example.com to Acme as member.\n", add("Ada@example.com", " acme"))
	mistyped := add("bob@example.com", "Acmee")
	require.Contains(t, mistyped, "Created the organization Acmee")
	require.Contains(t, mistyped, "Acmee has no owner")
}

func TestABusyPortFailsBeforeAnyWork(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()

	installation := harness.Install(t)
	for _, args := range [][]string{{"demo", "--addr"}, {"serve", "--addr"}, {"serve", "--addr", "127.0.0.1:0", "--metrics-addr"}} {
		stdout, err := installation.Try("", append(args, listener.Addr().String())...)
		require.ErrorContains(t, err, "choose another address with "+args[len(args)-1])
		require.Empty(t, stdout)
		require.NoFileExists(t, installation.Dir+"/autopilot.db")
	}
}
