package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"autopilot/e2e/binary"
)

// installation is the binary and its database.
type installation struct {
	dir, binary, database string
}

// command leaves out the caller's own settings, which could point the server at a real service.
func (i installation) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, i.binary, args...)
	cmd.Dir = i.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "AUTOPILOT_") })
	cmd.Env = append(cmd.Env, "AUTOPILOT_DB="+i.database)
	return cmd
}

func (i installation) output(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := i.command(ctx, args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("autopilot %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}

// process is one life of the server.
type process struct {
	cmd   *exec.Cmd
	url   chan string // gets one value, once the server listens
	ended chan struct{}
}

// serve does not wait for the server to listen, so that it can be killed before then.
func (i installation) serve(ctx context.Context, githubURL string) (*process, error) {
	logFile, err := os.OpenFile(filepath.Join(i.dir, "server.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	cmd := i.command(ctx, "serve", "--addr", "127.0.0.1:0", "--allow-private-destinations", "--github-api-url", githubURL)
	cmd.Stderr = logFile
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &process{cmd: cmd, url: make(chan string, 1), ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if match := binary.Listening.FindStringSubmatch(lines.Text() + "\n"); match != nil {
				p.url <- match[1]
			}
		}
		_ = cmd.Wait() // kill reads the outcome.
	}()
	return p, nil
}

func (p *process) awaitURL() (string, error) {
	select {
	case url := <-p.url:
		return url, nil
	case <-p.ended:
		return "", errors.New("the server ended before it listened")
	}
}

// kill sends SIGKILL, and fails if the server had already exited.
func (p *process) kill() error {
	_ = p.cmd.Process.Kill() // This fails only if the process has ended.
	<-p.ended
	if p.cmd.ProcessState.Exited() {
		return fmt.Errorf("the server ended by itself: %v", p.cmd.ProcessState)
	}
	return nil
}
