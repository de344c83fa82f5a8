package githubtest

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

const defaultBranch = "main"

// git is a repository's other branches, and its pull requests. A commit is known by its files alone.
type git struct {
	branches     map[string]map[string]string // the files of each
	refs         map[string]map[string]string // those of SetRef, with the files that differ there
	pullRequests []*PullRequest
}

// PullRequest is one that was opened through the API.
type PullRequest struct {
	Number      int
	Title, Body string
	Head, Base  string
	Closed      bool
}

func (s *Server) gitEndpoints() []endpoint {
	const repo = " /repos/{owner}/{repo}"
	return []endpoint{
		{"GET" + repo + "/git/ref/{ref...}", byToken, Contents, s.getReference},
		{"POST" + repo + "/git/refs", byToken, Contents, s.createReference},
		{"PUT" + repo + "/contents/{path...}", byToken, Contents, s.putContents},
		{"GET" + repo + "/pulls", byToken, PullRequests, s.listPullRequests},
		{"POST" + repo + "/pulls", byToken, PullRequests, s.createPullRequest},
	}
}

// PullRequests returns those of a repository, oldest first.
func (s *Server) PullRequests(repository string) (all []PullRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()

	for _, p := range s.repositoryNamed(repository).pullRequests {
		all = append(all, *p)
	}
	return all
}

// ClosePullRequest leaves its branch.
func (s *Server) ClosePullRequest(repository string, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.repositoryNamed(repository).pullRequests[number-1].Closed = true
}

// FilesOn returns the files of a branch, or nil if there is no such branch.
func (s *Server) FilesOn(repository, branch string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()

	files, _ := s.repositoryNamed(repository).filesOn(branch)
	return maps.Clone(files)
}

func (r *repository) filesOn(branch string) (files map[string]string, found bool) {
	if branch == defaultBranch {
		return r.Files, true
	}
	files, found = r.branches[branch]
	return files, found
}

// filesAt returns those of the default branch for a commit that it does not know.
func (r *repository) filesAt(commit string) map[string]string {
	if differing, found := r.refs[commit]; found {
		files := map[string]string{}
		maps.Copy(files, r.Files)
		maps.Copy(files, differing)
		return files
	}
	for _, files := range r.branches {
		if hashOfFiles(files) == commit {
			return files
		}
	}
	return r.Files
}

func hashOfFiles(files map[string]string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, files)))
}

func blobOf(content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

func invalid(message string) answer {
	return failure(http.StatusUnprocessableEntity, message)
}

func (s *Server) describeReference(r *request, branch string, files map[string]string) object {
	url := r.api + "/repos/" + s.fullName(r.repository) + "/git/"
	return object{
		"ref": "refs/heads/" + branch, "node_id": "REF_" + branch, "url": url + "refs/heads/" + branch,
		"object": object{"type": "commit", "sha": hashOfFiles(files), "url": url + "commits/" + hashOfFiles(files)},
	}
}

func (s *Server) getReference(r *request) answer {
	branch := strings.TrimPrefix(r.PathValue("ref"), "heads/")
	files, found := r.repository.filesOn(branch)
	if !found {
		return notFound()
	}
	return ok(s.describeReference(r, branch, files))
}

func (s *Server) createReference(r *request) answer {
	var body struct{ Ref, SHA string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || !strings.HasPrefix(body.Ref, "refs/heads/") {
		return invalid("Reference name is not valid")
	}
	branch := strings.TrimPrefix(body.Ref, "refs/heads/")
	files := r.repository.filesAt(body.SHA)
	if _, exists := r.repository.filesOn(branch); exists {
		return invalid("Reference already exists")
	}
	if hashOfFiles(files) != body.SHA {
		return invalid("Object does not exist")
	}

	if r.repository.branches == nil {
		r.repository.branches = map[string]map[string]string{}
	}
	r.repository.branches[branch] = maps.Clone(files)
	return answer{http.StatusCreated, s.describeReference(r, branch, files)}
}

func (s *Server) putContents(r *request) answer {
	var body struct {
		Message, SHA, Branch string
		Content              []byte
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Message == "" {
		return invalid("Invalid request")
	}

	file := r.PathValue("path")
	files, found := r.repository.filesOn(body.Branch)
	switch {
	case path.Dir(file) == workflowFolder && !slices.Contains(r.token.Writes, Workflows):
		return failure(http.StatusForbidden, "refusing to allow a workflow to be changed without the workflows permission")
	case !found:
		return notFound()
	case blobOf(files[file]) != body.SHA:
		return failure(http.StatusConflict, file+" does not match "+body.SHA)
	}
	files[file] = string(body.Content)
	return ok(object{"content": object{"path": file, "sha": blobOf(files[file])}, "commit": object{"sha": hashOfFiles(files), "message": body.Message}})
}

func (s *Server) listPullRequests(r *request) answer {
	owner, branch, _ := strings.Cut(r.URL.Query().Get("head"), ":")
	open := slices.DeleteFunc(slices.Clone(r.repository.pullRequests), func(p *PullRequest) bool {
		return p.Closed || branch != "" && (!s.owner.is(owner) || p.Head != branch)
	})
	return ok(pageOf(r, open, func(p *PullRequest) object { return s.describePullRequest(r, p) }))
}

func (s *Server) createPullRequest(r *request) answer {
	var p PullRequest
	if json.NewDecoder(r.Body).Decode(&p) != nil || p.Title == "" {
		return invalid("Invalid request")
	}
	head, hasHead := r.repository.filesOn(p.Head)
	base, hasBase := r.repository.filesOn(p.Base)
	isOpen := slices.ContainsFunc(r.repository.pullRequests, func(other *PullRequest) bool { return !other.Closed && other.Head == p.Head })
	if !hasHead || !hasBase || maps.Equal(head, base) || isOpen {
		return invalid("Validation Failed")
	}

	p.Number = len(r.repository.pullRequests) + 1
	r.repository.pullRequests = append(r.repository.pullRequests, &p)
	return answer{http.StatusCreated, s.describePullRequest(r, &p)}
}

func (s *Server) describePullRequest(r *request, p *PullRequest) object {
	url := fmt.Sprintf("%s/repos/%s/pulls/%d", r.api, s.fullName(r.repository), p.Number)
	user := s.owner.summary(r.site)
	side := func(branch string) object {
		files, _ := r.repository.filesOn(branch)
		return object{"label": s.owner.login + ":" + branch, "ref": branch, "sha": hashOfFiles(files), "user": user, "repo": s.describeRepository(r, r.repository)}
	}
	links := object{}
	for name := range strings.FieldsSeq("comments commits statuses html issue review_comments review_comment self") {
		links[name] = object{"href": url}
	}

	return withLinks(object{
		"id": p.Number, "node_id": nodeID("PR", int64(p.Number)), "number": p.Number, "url": url, "_links": links,
		"title": p.Title, "body": p.Body, "state": "open", "head": side(p.Head), "base": side(p.Base), "user": user,
		"created_at": timestamp(r.now), "updated_at": timestamp(r.now), "closed_at": nil, "merged_at": nil, "merged_by": nil,
		"assignee": nil, "labels": []object{}, "milestone": nil, "locked": false, "author_association": "NONE", "auto_merge": nil,
		"merge_commit_sha": nil, "mergeable": nil, "mergeable_state": "unknown", "merged": false, "maintainer_can_modify": false,
		"additions": 1, "deletions": 1, "changed_files": 1, "commits": 1, "comments": 0, "review_comments": 0,
	}, url, "comments commits diff html issue patch review_comment review_comments statuses")
}
