package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"time"

	"autopilot/handlers/github/githubtest"
)

const gitHubToken = "github_pat_benchmark"

// sampleRepositories ends their history three hours ago, so that every job has ended.
func (o options) sampleRepositories() []sampleRepository {
	return generateRepositories(o.Jobs, time.Now().Add(-3*time.Hour))
}

// startGitHub runs the stand-in as a process of its own, so that its work cannot delay the calls that are being timed here.
func (b *bench) startGitHub(ctx context.Context) (apiURL string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	command := exec.CommandContext(ctx, self, "--stand-in", "--jobs", strconv.Itoa(b.Jobs))
	input, err := command.StdinPipe()
	if err != nil {
		return "", err
	}
	standIn, err := startProcess(command)
	if err != nil {
		return "", err
	}

	b.onCleanup(func() error {
		defer command.Wait() //nolint:errcheck // The error only says that the benchmark was interrupted.
		return input.Close()
	})
	return "http://" + standIn.host, nil
}

// serveGitHub serves the sample repositories, with no rate limit, until its input is closed.
func serveGitHub(o options) error {
	hub := githubtest.New(githubtest.Options{Owner: gitHubOwner})
	defer hub.Close()
	hub.SetGrant(gitHubToken, githubtest.Grant{})
	hub.AddHostedRunners(githubtest.HostedRunner{Name: "ubuntu-latest-8-cores", Cores: 8})
	for _, repository := range o.sampleRepositories() {
		hub.AddRepository(repository.forStandIn())
	}

	fmt.Println("Listening on", hub.APIURL)
	_, err := io.Copy(io.Discard, os.Stdin)
	log.Print(english.Sprintf("the stand-in for GitHub answered %d calls", len(hub.Calls(""))))
	return err
}
