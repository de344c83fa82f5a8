package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	tenantPath    = "/api/v1/tenant"
	sandboxesPath = tenantPath + "/sandboxes"

	ownerEmail    = "owner@example.com"
	ownerPassword = "a benchmark's password"
)

// server is an installation of the real binary.
type server struct {
	*process
	binary, database string
	flags            []string
	client           *http.Client // calls with key
	key              string
	owner            *http.Client // is signed in
}

// serve starts a process on database, which is the server's own or another way to reach it.
func (s *server) serve(ctx context.Context, database string) error {
	// A what-if that shares two cores with four other loads can outlast the usual timeout, and its time is wanted all the same.
	args := append([]string{"serve", "--addr", "127.0.0.1:0", "--db", database, "--request-timeout", "10m"}, s.flags...)
	next, err := startProcess(exec.CommandContext(ctx, s.binary, args...))
	if err == nil {
		s.process = next
	}
	return err
}

// setUp adds an owner, turns routing on and makes the key that later calls use.
func (s *server) setUp(ctx context.Context) error {
	if _, err := s.command(ctx, ownerPassword, "user", "add", "--email", ownerEmail, "--org", "Bench", "--role", "owner"); err != nil {
		return err
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return err
	}
	s.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	s.owner = &http.Client{Jar: jar}
	signedIn, err := s.owner.PostForm("http://"+s.host+"/login", url.Values{"email": {ownerEmail}, "password": {ownerPassword}})
	if err != nil {
		return err
	}
	defer signedIn.Body.Close()
	if err := s.send(ctx, s.owner, http.MethodPut, sandboxesPath+"/autopilot/settings", []byte(`{"enabled":true}`), io.Discard); err != nil {
		return err
	}
	s.key, err = s.command(ctx, "", "key", "create", "--email", ownerEmail, "--org", "Bench", "--scopes", "sandbox:route,ci:route,focus:read")
	return err
}

func (s *server) command(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, s.binary, append(args, "--db", s.database)...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err
}

// call is send for a sandbox endpoint, with the key.
func (s *server) call(ctx context.Context, method, path string, body []byte, into io.Writer) error {
	return s.send(ctx, s.client, method, sandboxesPath+path, body, into)
}

// send makes a request and copies the response body to into. Any status but 200 is an error.
func (s *server) send(ctx context.Context, client *http.Client, method, path string, body []byte, into io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+s.host+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if client != s.owner {
		request.Header.Set("X-API-Key", s.key)
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	_, err = io.Copy(into, response.Body)
	return err
}

// fetch is like call, but decodes the response's data field.
func (s *server) fetch(ctx context.Context, method, path string, body []byte, data any) error {
	var response bytes.Buffer
	if err := s.call(ctx, method, path, body, &response); err != nil {
		return err
	}
	return json.Unmarshal(response.Bytes(), &struct{ Data any }{data})
}

// getter returns a GET to be timed.
func (s *server) getter(ctx context.Context, path string) func() error {
	return func() error { return s.call(ctx, http.MethodGet, path, nil, io.Discard) }
}

// period is a time range that includes from and excludes to.
type period struct {
	from, to time.Time
}

func (p period) query() string {
	return "?from=" + p.from.Format(time.RFC3339Nano) + "&to=" + p.to.Format(time.RFC3339Nano)
}
