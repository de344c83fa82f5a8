package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/binary"
)

const startTimeout = 2 * time.Minute

// Server is a running process.
type Server struct {
	*Installation
	URL     string
	Process *os.Process
	logPath string
	wait    func() error
}

// Serve runs `autopilot serve` until the test ends.
func (i *Installation) Serve(args ...string) *Server {
	i.t.Helper()
	return i.Start(i.Command(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...))
}

// Demo runs `autopilot demo` until the test ends.
func (i *Installation) Demo() *Server {
	i.t.Helper()
	return i.Start(i.Command("demo", "--addr", "127.0.0.1:0"))
}

// Start runs a command that serves, and waits until it listens.
func (i *Installation) Start(command *exec.Cmd) *Server {
	i.t.Helper()
	log, err := os.Create(filepath.Join(i.t.TempDir(), "output"))
	require.NoError(i.t, err)
	defer log.Close()
	command.Stdout = log
	command.Stderr = log
	require.NoError(i.t, command.Start())

	s := &Server{Installation: i, Process: command.Process, logPath: log.Name(), wait: sync.OnceValue(command.Wait)}
	i.t.Cleanup(func() {
		err := s.Stop()
		if i.t.Failed() {
			i.t.Logf("the server (%v) printed:\n%s", err, s.Output())
		}
	})

	exited := make(chan error, 1)
	go func() { exited <- s.wait() }()
	deadline := time.After(startTimeout)
	for !binary.Listening.MatchString(s.Output()) {
		select {
		case err := <-exited:
			i.t.Fatalf("the server ended before it listened: %v", err)
		case <-deadline:
			i.t.Fatalf("the server did not listen within %v", startTimeout)
		case <-time.After(10 * time.Millisecond):
		}
	}
	s.URL = s.Printed(binary.Listening.String())
	return s
}

// Output returns all that the server has printed and logged.
func (s *Server) Output() string {
	output, _ := os.ReadFile(s.logPath) // Start created the file.
	return string(output)
}

// Printed returns the first group of pattern's match in the server's output.
func (s *Server) Printed(pattern string) string {
	s.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(s.Output())
	require.NotNil(s.t, match, "nothing matches %s", pattern)
	return match[1]
}

// Stop sends SIGTERM and returns how the process ended.
func (s *Server) Stop() error {
	return s.signalAndWait(syscall.SIGTERM)
}

// Kill ends the process with SIGKILL, as a crash would.
func (s *Server) Kill() {
	_ = s.signalAndWait(syscall.SIGKILL) // The error only says that the process was killed.
}

func (s *Server) signalAndWait(signal os.Signal) error {
	_ = s.Process.Signal(signal) // This fails only if the process has already exited.
	return s.wait()
}

// AddUser adds the user who has role in apptest.Org, and returns their email address.
func (i *Installation) AddUser(role account.Role) string {
	i.t.Helper()
	email := apptest.Email(apptest.Org, role)
	i.AddUserTo(apptest.Org, email, role)
	return email
}

// NewKey makes a key with every scope for a user that AddUser added.
func (i *Installation) NewKey(email string) string {
	i.t.Helper()
	output := i.Run("key", "create", "--email", email, "--org", apptest.Org, "--scopes", "sandbox:route,ci:route,focus:read")
	return strings.TrimSpace(output)
}

// WithKey returns an API client.
func (s *Server) WithKey(secret string) *apptest.Client {
	return apptest.NewClient(s.t, s.URL).With("X-API-Key", secret)
}

// SignedIn returns a client signed in as a user that AddUser added.
func (s *Server) SignedIn(email string) *apptest.Client {
	s.t.Helper()
	return apptest.NewClient(s.t, s.URL).SignIn(email, apptest.Password)
}
