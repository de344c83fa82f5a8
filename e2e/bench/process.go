package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// process is a running HTTP server.
type process struct {
	cmd  *exec.Cmd
	host string
}

// startProcess waits until cmd says where it listens.
func startProcess(cmd *exec.Cmd) (*process, error) {
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if host, ok := strings.CutPrefix(lines.Text(), "Listening on http://"); ok {
			return &process{cmd: cmd, host: host}, nil
		}
	}
	return nil, errors.Join(errors.New("the server ended before it listened"), cmd.Wait())
}

func (p *process) stop() error {
	err := p.cmd.Process.Kill()
	_ = p.cmd.Wait() // The error only says that the process was killed.
	return err
}

// resetPeakMemory makes the peak what is resident now.
func (p *process) resetPeakMemory() error {
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.cmd.Process.Pid), []byte("5"), 0)
}

// peakMemory returns the most bytes that the process has had resident.
func (p *process) peakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	_, err = fmt.Sscan(peak, &kib)
	return kib << 10, err
}
