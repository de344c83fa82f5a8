package githubtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const workflowFolder = ".github/workflows"

// Repository belongs to the stand-in's owner.
type Repository struct {
	Name     string // with or without the owner
	ID       int64  // a new one if 0
	Public   bool
	Archived bool
	Files    map[string]string // by path, the same at every commit of the default branch
	History  *History          // generates its runs, in place of AddJobs
}

type repository struct {
	Repository
	git
	runs   runList
	denied int
	cached map[site]json.RawMessage // of summary, which every run repeats twice
}

// AddRepository adds a repository, or replaces the one of that name along with its runs.
func (s *Server) AddRepository(r Repository) {
	s.mu.Lock()
	defer s.mu.Unlock()

	added := s.repositoryNamed(r.Name)
	r.Name = added.Name
	r.ID = cmp.Or(r.ID, added.ID)
	r.Files = maps.Clone(r.Files)
	*added = repository{Repository: r, runs: &storedRuns{}}
	if r.History != nil {
		added.runs = r.History
	}
}

// RenameRepository keeps a repository's id and runs. Its old name then answers 404.
func (s *Server) RenameRepository(from, to string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	r := s.repositoryNamed(from)
	delete(s.byName, strings.ToLower(r.Name))
	r.Name = path.Base(to)
	r.cached = nil
	s.byName[strings.ToLower(r.Name)] = r
}

// SetFile adds or replaces a file, such as ".github/workflows/ci.yml".
func (s *Server) SetFile(repository, path, content string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	r := s.repositoryNamed(repository)
	if r.Files == nil {
		r.Files = map[string]string{}
	}
	r.Files[path] = content
}

// Deny makes every call about a repository answer with a status, though it is still listed. A status of 0 allows it again.
func (s *Server) Deny(repository string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.repositoryNamed(repository).denied = status
}

// repositoryNamed adds the repository if it is new.
func (s *Server) repositoryNamed(name string) *repository {
	name = path.Base(name)
	key := strings.ToLower(name)
	if s.byName[key] == nil {
		s.byName[key] = &repository{Repository: Repository{Name: name, ID: s.nextID()}, runs: &storedRuns{}}
		s.repositories = append(s.repositories, s.byName[key])
	}
	return s.byName[key]
}

func (s *Server) listOrganizationRepositories(r *request) answer {
	if s.stranger.isOrganization(r.PathValue("org")) {
		theirs := s.describeRepository(r, &repository{Repository: Repository{Name: "theirs", ID: 1, Public: true}, runs: &storedRuns{}})
		return ok([]object{with(theirs, object{"owner": s.stranger.summary(r.site), "full_name": s.stranger.login + "/theirs"})})
	}
	if !s.owner.isOrganization(r.PathValue("org")) {
		return notFound()
	}
	return ok(s.repositoryPage(r, s.visibleRepositories(r)))
}

func (s *Server) listPublicRepositories(r *request) answer {
	if !s.owner.is(r.PathValue("username")) {
		return notFound()
	}
	public := slices.DeleteFunc(slices.Clone(s.repositories), func(repo *repository) bool { return !repo.Public })
	return ok(s.repositoryPage(r, public))
}

func (s *Server) listViewerRepositories(r *request) answer {
	query := r.URL.Query()
	ownedOnly := query.Get("affiliation") == "owner" || query.Get("type") == "owner"
	if ownedOnly && !s.owner.is(r.token.User) {
		return ok([]object{})
	}
	return ok(s.repositoryPage(r, s.visibleRepositories(r)))
}

func (s *Server) listInstallationRepositories(r *request) answer {
	visible := s.visibleRepositories(r)
	return ok(object{"total_count": len(visible), "repositories": s.repositoryPage(r, visible)})
}

func (s *Server) getRepository(r *request) answer {
	return ok(with(s.describeRepository(r, r.repository), object{"has_discussions": false, "network_count": 0, "subscribers_count": 0}))
}

func (s *Server) visibleRepositories(r *request) []*repository {
	if r.token.LacksSSO {
		r.header.Set("X-GitHub-SSO", fmt.Sprint("partial-results; organizations=", s.owner.id))
	}
	visible := slices.DeleteFunc(slices.Clone(s.repositories), func(repo *repository) bool { return !r.token.sees(repo) })
	if r.URL.Query().Get("sort") == "pushed" {
		slices.SortStableFunc(visible, func(a, b *repository) int { return b.pushedAt(r.now).Compare(a.pushedAt(r.now)) })
	}
	return visible
}

func (s *Server) repositoryPage(r *request, repositories []*repository) []object {
	return pageOf(r, repositories, func(repo *repository) object { return s.describeRepository(r, repo) })
}

// pushedAt takes the newest run for the last push.
func (r *repository) pushedAt(now time.Time) time.Time {
	if n := countUntil(r.runs, now); n > 0 {
		return r.runs.createdAt(n - 1)
	}
	created, _ := time.Parse(time.RFC3339, longAgo) // a valid constant
	return created
}

func (s *Server) fullName(r *repository) string {
	return s.owner.login + "/" + r.Name
}

func (s *Server) summarizeRepository(at site, r *repository) object {
	url := at.api + "/repos/" + s.fullName(r)
	return withLinks(object{
		"id": r.ID, "node_id": nodeID("R", r.ID), "name": r.Name, "full_name": s.fullName(r), "private": !r.Public,
		"owner": s.owner.summary(at), "url": url, "html_url": at.web + "/" + s.fullName(r), "description": nil, "fork": false,
	}, url, `archive assignees blobs branches collaborators comments commits compare contents contributors deployments downloads
		events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels languages merges milestones
		notifications pulls releases stargazers statuses subscribers subscription tags teams trees`)
}

func (s *Server) cachedSummary(at site, r *repository) json.RawMessage {
	if r.cached[at] == nil {
		summary, _ := json.Marshal(s.summarizeRepository(at, r)) // text and numbers cannot fail
		r.cached = map[site]json.RawMessage{at: summary}
	}
	return r.cached[at]
}

func (s *Server) describeRepository(r *request, repo *repository) object {
	return withLinks(with(s.summarizeRepository(r.site, repo), object{
		"default_branch": defaultBranch, "archived": repo.Archived, "disabled": false,
		"created_at": longAgo, "updated_at": longAgo, "pushed_at": timestamp(repo.pushedAt(r.now)),
		"homepage": nil, "language": nil, "license": nil, "mirror_url": nil, "size": 1,
		"has_downloads": false, "has_issues": false, "has_pages": false, "has_projects": false, "has_wiki": false,
		"forks": 0, "forks_count": 0, "open_issues": 0, "open_issues_count": 0, "stargazers_count": 0, "watchers": 0, "watchers_count": 0,
	}), r.web+"/"+s.fullName(repo), "clone git ssh svn")
}

func workflowID(path string) int64 {
	return int64(crc32.ChecksumIEEE([]byte(path)))
}

// listWorkflows lists the files in the workflows' folder, and the workflows of the runs that AddJobs added.
func (s *Server) listWorkflows(r *request) answer {
	names := map[string]string{}
	for file := range r.repository.Files {
		if path.Dir(file) == workflowFolder {
			names[file] = file
		}
	}
	if stored, isStored := r.repository.runs.(*storedRuns); isStored {
		for _, jobs := range *stored {
			names[jobs[0].Path] = jobs[0].Workflow
		}
	}

	workflows := pageOf(r, slices.Sorted(maps.Keys(names)), func(file string) object {
		id := workflowID(file)
		url := fmt.Sprintf("%s/repos/%s/actions/workflows/%d", r.api, s.fullName(r.repository), id)
		return withLinks(object{
			"id": id, "node_id": nodeID("W", id), "name": names[file], "path": file, "state": "active",
			"url": url, "created_at": longAgo, "updated_at": longAgo,
		}, url, "html badge")
	})
	return ok(object{"total_count": len(names), "workflows": workflows})
}

// getContents answers with a file, or with the files that are directly in a folder.
func (s *Server) getContents(r *request) answer {
	wanted := r.PathValue("path")
	files := r.repository.filesAt(r.URL.Query().Get("ref"))
	if content, found := files[wanted]; found {
		if strings.Contains(r.Header.Get("Accept"), ".raw") {
			r.header.Set("Content-Type", "application/vnd.github.raw+json")
			return ok([]byte(content))
		}
		return ok(with(s.describeFile(r, wanted, content), object{"encoding": "base64", "content": wrappedBase64(content)}))
	}

	var entries []object
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if path.Dir(file) == wanted {
			entries = append(entries, s.describeFile(r, file, files[file]))
		}
	}
	if entries == nil {
		return notFound()
	}
	return ok(entries)
}

func (s *Server) describeFile(r *request, file, content string) object {
	url := r.api + "/repos/" + s.fullName(r.repository) + "/contents/" + file
	return object{
		"type": "file", "name": path.Base(file), "path": file, "size": len(content),
		"sha": blobOf(content),
		"url": url, "git_url": nil, "html_url": nil, "download_url": nil, "_links": object{"self": url, "git": nil, "html": nil},
	}
}

// wrappedBase64 breaks its lines as GitHub does.
func wrappedBase64(content string) string {
	var wrapped []byte
	for line := range slices.Chunk([]byte(content), 45) {
		wrapped = base64.StdEncoding.AppendEncode(wrapped, line)
		wrapped = append(wrapped, '\n')
	}
	return string(wrapped)
}
