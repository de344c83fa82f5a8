package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/rollout"
)

var (
	pullRequestDenied = connection.Problem{
		Kind:    connection.MissingPermission,
		Message: "GitHub denies access.",
		Fix: "Give the token or App write access to Contents, Pull requests and Workflows, and check that the repository is not archived. " +
			"A classic token needs the scopes repo and workflow.",
	}
	changeRefused = connection.Problem{
		Kind:    connection.MissingPermission,
		Message: "GitHub refuses the change.",
		Fix:     "Check that the repository's rules allow a new branch. If an earlier pull request left its branch, delete that and try again.",
	}
)

// pullRequests makes the calls that lead to a pull request in one repository.
type pullRequests struct {
	source *source
	name   string
}

// Repository returns one of a connection's repositories.
func (c *Client) Repository(conn connection.Connection, name string) rollout.Repository {
	return pullRequests{source: &source{client: c, connection: conn}, name: name}
}

func (r pullRequests) path(rest string) string {
	return repositoryPath(connection.Repository{Name: r.name}, rest)
}

// find reads something that may not exist.
func (r pullRequests) find(ctx context.Context, call call, result any) (found bool, err error) {
	a, err := r.source.do(ctx, call, result)
	switch {
	case a.status == http.StatusNotFound:
		return false, nil
	case connection.KindOf(err) == connection.MissingPermission:
		return false, new(pullRequestDenied)
	default:
		return err == nil, err
	}
}

func (r pullRequests) change(ctx context.Context, method, rest string, body map[string]any, result any) error {
	a, err := r.source.do(ctx, call{method: method, path: r.path(rest), body: body, changes: true}, result)
	switch {
	// A classic token that lacks a scope gets 404.
	case connection.KindOf(err) == connection.MissingPermission, a.status == http.StatusNotFound:
		return new(pullRequestDenied)
	case a.status == http.StatusConflict, a.status == http.StatusUnprocessableEntity:
		return new(changeRefused)
	default:
		return err
	}
}

func (r pullRequests) DefaultBranch(ctx context.Context) (rollout.Branch, error) {
	var details struct {
		DefaultBranch string `json:"default_branch"`
	}
	if _, err := r.source.do(ctx, call{path: r.path("")}, &details); err != nil {
		return rollout.Branch{}, err
	}
	branch, found, err := r.Branch(ctx, details.DefaultBranch)
	if err == nil && !found {
		err = new(repositoryNotFound)
	}
	return branch, err
}

func (r pullRequests) Branch(ctx context.Context, name string) (rollout.Branch, bool, error) {
	var reference struct {
		Object struct {
			SHA string `json:"sha"`
		} `json:"object"`
	}
	found, err := r.find(ctx, call{path: r.path("/git/ref/heads/" + name)}, &reference)
	return rollout.Branch{Name: name, Commit: reference.Object.SHA}, found, err
}

func (r pullRequests) CreateBranch(ctx context.Context, b rollout.Branch) error {
	return r.change(ctx, http.MethodPost, "/git/refs", map[string]any{"ref": "refs/heads/" + b.Name, "sha": b.Commit}, nil)
}

func (r pullRequests) File(ctx context.Context, commit, path string) (rollout.File, bool, error) {
	var file struct {
		Content []byte `json:"content"` // base64 in the JSON
		SHA     string `json:"sha"`
	}
	found, err := r.find(ctx, call{path: r.path("/contents/" + path), query: url.Values{"ref": {commit}}}, &file)
	return rollout.File{Path: path, Text: string(file.Content), Hash: file.SHA}, found, err
}

func (r pullRequests) Commit(ctx context.Context, branch string, f rollout.File, text, message string) error {
	body := map[string]any{"branch": branch, "sha": f.Hash, "content": []byte(text), "message": message}
	return r.change(ctx, http.MethodPut, "/contents/"+f.Path, body, nil)
}

type pullRequest struct {
	Number int `json:"number"`
}

// withURL takes no address from the answer, as nothing in this package does.
func (r pullRequests) withURL(p pullRequest) rollout.PullRequest {
	return rollout.PullRequest{Number: p.Number, URL: fmt.Sprintf("%s/%s/pull/%d", WebURL(r.source.client.apiURL), r.name, p.Number)}
}

func (r pullRequests) FindPullRequest(ctx context.Context, branch string) (*rollout.PullRequest, error) {
	var open []pullRequest
	query := url.Values{"state": {"open"}, "head": {path.Dir(r.name) + ":" + branch}}
	_, err := r.source.do(ctx, call{path: r.path("/pulls"), query: query}, &open)
	// A connection that may not even see pull requests can still show the change, for an admin to make by hand.
	if connection.KindOf(err) == connection.MissingPermission || err == nil && len(open) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return new(r.withURL(open[0])), nil
}

func (r pullRequests) OpenPullRequest(ctx context.Context, branch, base string, description rollout.Description) (rollout.PullRequest, error) {
	var opened pullRequest
	body := map[string]any{"head": branch, "base": base, "title": description.Title, "body": description.Body}
	err := r.change(ctx, http.MethodPost, "/pulls", body, &opened)
	return r.withURL(opened), err
}
