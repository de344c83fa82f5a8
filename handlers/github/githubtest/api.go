package githubtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

type object = map[string]any

// request is a call of the API, and what has been learned about it.
type request struct {
	*http.Request
	site
	now        time.Time
	header     http.Header // of the answer
	token      *token
	app        *App
	repository *repository
}

// site is the stand-in's address as a request spelled it.
type site struct {
	web, api string
}

func siteOf(r *http.Request) site {
	return site{web: "http://" + r.Host, api: "http://" + r.Host + apiPrefix}
}

type answer struct {
	status int
	body   any // bytes are sent as they are, and anything else as JSON
}

func ok(body any) answer {
	return answer{http.StatusOK, body}
}

func failure(status int, message string) answer {
	return answer{status, object{
		"message":           message,
		"documentation_url": "https://docs.github.com/rest",
		"status":            strconv.Itoa(status),
	}}
}

func notFound() answer {
	return failure(http.StatusNotFound, "Not Found")
}

func (s *Server) serveAPI(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, site: siteOf(raw), now: s.now(), header: w.Header()}
		call := Call{Method: r.Method, Path: strings.TrimPrefix(r.URL.RequestURI(), apiPrefix), At: r.now}

		s.mu.Lock()
		fault := s.takeFault(call.Path)
		if fault != nil && fault.Hang {
			s.calls = append(s.calls, call)
			s.mu.Unlock()
			if !s.hang(r, fault) {
				panic(http.ErrAbortHandler)
			}
			fault = nil
			s.mu.Lock()
		}
		status, body := s.respond(e, r, fault)
		call.Status = status
		s.calls = append(s.calls, call)
		s.mu.Unlock()

		w.WriteHeader(status)
		_, _ = w.Write(body) // the client may have left
	}
}

// respond applies GitHub's checks in GitHub's order: who calls, their rate limit, and what they may see.
func (s *Server) respond(e endpoint, r *request, fault *Fault) (status int, body []byte) {
	if refusal, refused := s.authenticate(e.auth, r); refused {
		return r.encode(refusal)
	}

	quota := s.quotaOf(r)
	defer quota.describe(r.header)
	if fault != nil {
		return r.encode(fault.answer(r.header))
	}
	if quota.spent() {
		return r.encode(failure(quota.Status, "API rate limit exceeded."))
	}

	result, refused := s.authorize(e, r)
	if !refused {
		result = e.answer(r)
	}
	status, body = r.encode(result)
	if status == http.StatusOK {
		// As on GitHub, another credential gets another ETag.
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(r.Header.Get("Authorization")), body...)))
		r.header.Set("ETag", etag)
		if r.Header.Get("If-None-Match") == etag {
			return http.StatusNotModified, nil
		}
	}
	quota.use()
	return status, body
}

func (r *request) encode(a answer) (status int, body []byte) {
	if raw, isRaw := a.body.([]byte); isRaw {
		return a.status, raw
	}
	r.header.Set("Content-Type", "application/json; charset=utf-8")
	body, _ = json.Marshal(a.body) // text, numbers and times cannot fail
	return a.status, body
}

// page returns the bounds of the page that a request asks for in a list, and sets the Link header.
func (r *request) page(length int) (from, to int) {
	size := min(r.positiveParameter("per_page", 30), 100)
	number := r.positiveParameter("page", 1)
	last := max(1, (length+size-1)/size)

	var links []string
	link := func(relation string, number int) {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(number))
		links = append(links, fmt.Sprintf(`<%s%s?%s>; rel="%s"`, r.web, r.URL.EscapedPath(), query.Encode(), relation))
	}
	if number > 1 {
		link("prev", number-1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	if number > 1 {
		link("first", 1)
	}
	if links != nil {
		r.header.Set("Link", strings.Join(links, ", "))
	}

	if number > last {
		return length, length
	}
	return (number - 1) * size, min(number*size, length)
}

func (r *request) positiveParameter(name string, fallback int) int {
	value, err := strconv.Atoi(r.URL.Query().Get(name))
	if err != nil || value < 1 {
		return fallback
	}
	return value
}

// pageOf renders the page of items that a request asks for.
func pageOf[T any](r *request, items []T, render func(T) object) []object {
	from, to := r.page(len(items))
	page := make([]object, 0, to-from)
	for _, item := range items[from:to] {
		page = append(page, render(item))
	}
	return page
}

// timestamp is a time as GitHub writes it, to the second.
func timestamp(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}

// longAgo is when everything that has no date of its own was created.
const longAgo = "2020-01-01T00:00:00Z"

func nodeID(kind string, id int64) string {
	return fmt.Sprintf("%s_%d", kind, id)
}
