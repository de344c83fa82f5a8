package githubtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SetRef adds a ref, such as "refs/tags/v1" or a commit, with the files that differ there from the repository's own.
// A repository has "refs/heads/main" from the start.
func (s *Server) SetRef(repository, ref string, files map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()

	r := s.repositoryNamed(repository)
	if r.refs == nil {
		r.refs = map[string]map[string]string{}
	}
	r.refs[ref] = maps.Clone(files)
}

func (s *Server) listMatchingRefs(r *request) answer {
	url := r.api + "/repos/" + s.fullName(r.repository) + "/git/"
	refs := slices.AppendSeq([]string{"refs/heads/main"}, maps.Keys(r.repository.refs))
	slices.Sort(refs)

	matches := []object{}
	for i, ref := range slices.Compact(refs) {
		if strings.HasPrefix(ref, "refs/"+r.PathValue("ref")) {
			commit := object{"type": "commit", "sha": fmt.Sprintf("%040x", i), "url": url + "commits"}
			matches = append(matches, object{"ref": ref, "node_id": nodeID("REF", int64(i)), "url": url + ref, "object": commit})
		}
	}
	return ok(matches)
}
