package githubtest

import (
	"encoding/json"
	"html/template"
	"maps"
	"net/http"
	"net/url"
	"strconv"
)

// confirmation is a page with one button, which posts its fields back to the page's own address.
type confirmation struct {
	Button string
	Fields map[string]string
}

var confirmationPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<title>GitHub stand-in</title>
<form method="post">
{{range $name, $value := .Fields}}<input type="hidden" name="{{$name}}" value="{{$value}}">{{end}}
<button name="confirmed" value="yes">{{.Button}}</button>
</form>`))

func (s *Server) registerPages(mux *http.ServeMux) {
	mux.HandleFunc("POST /settings/apps/new", s.serveManifestPage)
	mux.HandleFunc("POST /organizations/{org}/settings/apps/new", s.serveManifestPage)
	mux.HandleFunc("/apps/{slug}/installations/new", s.serveInstallPage)
	// A browser logs an error for a missing icon, and that fails its test.
	mux.HandleFunc("GET /favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
}

func (s *Server) serveManifestPage(w http.ResponseWriter, r *http.Request) {
	org := r.PathValue("org")
	if !s.owner.isOrganization(org) && (org != "" || !s.owner.personal) {
		http.NotFound(w, r)
		return
	}

	var manifest Manifest
	text := r.PostFormValue("manifest")
	if err := json.Unmarshal([]byte(text), &manifest); err != nil || manifest.URL == "" || manifest.RedirectURL == "" {
		http.Error(w, "The manifest must be JSON with a url and a redirect_url.", http.StatusUnprocessableEntity)
		return
	}
	if r.PostFormValue("confirmed") == "" {
		_ = confirmationPage.Execute(w, confirmation{"Create GitHub App", map[string]string{"manifest": text}}) // the client may have left
		return
	}

	app := s.CreateApp(manifest)
	redirect(w, r, manifest.RedirectURL, url.Values{"code": {app.Code}})
}

func (s *Server) serveInstallPage(w http.ResponseWriter, r *http.Request) {
	for _, app := range s.Apps() {
		if app.Slug != r.PathValue("slug") {
			continue
		}
		if r.Method != http.MethodPost {
			_ = confirmationPage.Execute(w, confirmation{Button: "Install"}) // the client may have left
			return
		}

		id := s.Install(app)
		if app.Manifest.SetupURL != "" {
			redirect(w, r, app.Manifest.SetupURL, url.Values{"installation_id": {strconv.FormatInt(id, 10)}, "setup_action": {"install"}})
		}
		return
	}
	http.NotFound(w, r)
}

// redirect adds parameters to an address, and passes on the request's state.
func redirect(w http.ResponseWriter, r *http.Request, address string, parameters url.Values) {
	target, err := url.Parse(address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}

	if state := r.URL.Query().Get("state"); state != "" {
		parameters.Set("state", state)
	}
	maps.Copy(parameters, target.Query())
	target.RawQuery = parameters.Encode()
	http.Redirect(w, r, target.String(), http.StatusFound)
}
