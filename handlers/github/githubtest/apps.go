package githubtest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Manifest is what an App is created from.
type Manifest struct {
	Name           string `json:"name"`
	URL            string `json:"url"`
	HookAttributes struct {
		URL    string `json:"url"`
		Active *bool  `json:"active"` // true if nil
	} `json:"hook_attributes"`
	RedirectURL string            `json:"redirect_url"`
	SetupURL    string            `json:"setup_url"`
	Public      bool              `json:"public"`
	Events      []string          `json:"default_events"`
	Permissions map[string]string `json:"default_permissions"`
}

// App is a GitHub App of the stand-in's owner.
type App struct {
	Manifest      Manifest
	ID            int64
	Slug          string
	ClientID      string
	WebhookSecret string
	PEM           string
	Code          string // converts the manifest once, within an hour

	key          *rsa.PrivateKey
	createdAt    time.Time
	converted    bool
	installation *installation
}

type installation struct {
	id        int64
	suspended bool
	removed   bool
}

// CreateApp does what the manifest page's button does. A manifest without permissions gets all that the stand-in knows.
func (s *Server) CreateApp(manifest Manifest) *App {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	if manifest.Permissions == nil {
		manifest.Permissions = map[string]string{Actions: "read", Contents: "read", OrganizationAdministration: "read"}
	}

	s.mu.Lock()
	defer s.mu.Unlock()

	id := s.nextID()
	app := &App{
		Manifest:      manifest,
		ID:            id,
		Slug:          fmt.Sprintf("autopilot-%d", id),
		ClientID:      fmt.Sprintf("Iv23li%d", id),
		WebhookSecret: rand.Text(),
		PEM:           string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
		Code:          rand.Text(),
		key:           key,
		createdAt:     s.now(),
	}
	s.apps = append(s.apps, app)
	return app
}

// Apps lists the Apps, oldest first.
func (s *Server) Apps() []*App {
	s.mu.Lock()
	defer s.mu.Unlock()

	return append([]*App(nil), s.apps...)
}

// Install installs an App on all of the owner's repositories, or lifts its suspension. It sends no delivery.
func (s *Server) Install(app *App) (installationID int64) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if !app.installed() {
		app.installation = &installation{id: s.nextID()}
	}
	app.installation.suspended = false
	return app.installation.id
}

// Uninstall removes an installed App, and so ends its tokens.
func (s *Server) Uninstall(app *App) {
	s.mu.Lock()
	defer s.mu.Unlock()

	app.installation.removed = true
}

// Suspend makes an installed App's calls answer 403.
func (s *Server) Suspend(app *App) {
	s.mu.Lock()
	defer s.mu.Unlock()

	app.installation.suspended = true
}

func (a *App) installed() bool {
	return a.installation != nil && !a.installation.removed
}

func suspended() answer {
	return failure(http.StatusForbidden, "This installation has been suspended")
}

func (s *Server) verifyJWT(jwt string, now time.Time) (*App, error) {
	errUnreadable := errors.New("a JSON web token could not be decoded")
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return nil, errUnreadable
	}

	var header struct{ Alg string }
	var claims struct {
		Iss      json.RawMessage // a number or text
		Iat, Exp int64
	}
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	if errors.Join(err, decodeSegment(parts[0], &header), decodeSegment(parts[1], &claims)) != nil || header.Alg != "RS256" {
		return nil, errUnreadable
	}
	if claims.Iat == 0 || claims.Iat > now.Unix() {
		return nil, errors.New("the 'iat' claim must be in the past")
	}
	if claims.Exp <= now.Unix() || claims.Exp > now.Add(10*time.Minute).Unix() {
		return nil, errors.New("the 'exp' claim must be within the next 10 minutes")
	}

	issuer := strings.Trim(string(claims.Iss), `"`)
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	for _, app := range s.apps {
		named := issuer == app.ClientID || issuer == strconv.FormatInt(app.ID, 10)
		if named && rsa.VerifyPKCS1v15(&app.key.PublicKey, crypto.SHA256, digest[:], signature) == nil {
			return app, nil
		}
	}
	return nil, errUnreadable
}

func decodeSegment(segment string, into any) error {
	decoded, err := base64.RawURLEncoding.DecodeString(segment)
	if err != nil {
		return err
	}
	return json.Unmarshal(decoded, into)
}

func (s *Server) convertManifest(r *request) answer {
	for _, app := range s.apps {
		if app.Code != r.PathValue("code") || app.converted || r.now.Sub(app.createdAt) > time.Hour {
			continue
		}
		app.converted = true
		secrets := object{"client_secret": rand.Text(), "webhook_secret": nil, "pem": app.PEM}
		if app.Manifest.HookAttributes.URL != "" {
			secrets["webhook_secret"] = app.WebhookSecret
		}
		return answer{http.StatusCreated, with(s.describeApp(r.site, app), secrets)}
	}
	return notFound()
}

func (s *Server) getApp(r *request) answer {
	return ok(s.describeApp(r.site, r.app))
}

func (s *Server) listInstallations(r *request) answer {
	if !r.app.installed() {
		return ok([]object{})
	}
	return ok([]object{s.describeInstallation(r.site, r.app)})
}

func (s *Server) createAccessToken(r *request) answer {
	if !r.app.installed() || r.PathValue("installation_id") != strconv.FormatInt(r.app.installation.id, 10) {
		return notFound()
	}
	if r.app.installation.suspended {
		return suspended()
	}

	grant := Grant{ExpiresAt: r.now.Add(time.Hour)}
	for _, permission := range []string{Actions, Contents, OrganizationAdministration} {
		if r.app.Manifest.Permissions[permission] == "" {
			grant.Lacks = append(grant.Lacks, permission)
		}
	}
	for permission, access := range r.app.Manifest.Permissions {
		if access == "write" {
			grant.Writes = append(grant.Writes, permission)
		}
	}
	secret := fmt.Sprintf("ghs_%d_%s.%s.%s", r.app.ID, rand.Text(), rand.Text(), rand.Text())
	s.tokens[secret] = &token{Grant: grant, installation: r.app.installation}
	return answer{http.StatusCreated, object{
		"token": secret, "expires_at": timestamp(grant.ExpiresAt), "permissions": r.app.Manifest.Permissions, "repository_selection": "all",
	}}
}

func (s *Server) describeApp(at site, app *App) object {
	return object{
		"id": app.ID, "node_id": nodeID("A", app.ID), "slug": app.Slug, "client_id": app.ClientID, "name": app.Manifest.Name,
		"owner": s.owner.summary(at), "description": nil, "external_url": app.Manifest.URL, "html_url": at.web + "/apps/" + app.Slug,
		"permissions": app.Manifest.Permissions, "events": append([]string{}, app.Manifest.Events...),
		"created_at": timestamp(app.createdAt), "updated_at": timestamp(app.createdAt),
	}
}

func (s *Server) describeInstallation(at site, app *App) object {
	id := app.installation.id
	described := object{
		"id": id, "app_id": app.ID, "app_slug": app.Slug, "account": s.owner.summary(at),
		"target_id": s.owner.id, "target_type": s.owner.kind(), "repository_selection": "all", "single_file_name": nil,
		"permissions": app.Manifest.Permissions, "events": append([]string{}, app.Manifest.Events...),
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", at.api, id),
		"repositories_url":  at.api + "/installation/repositories",
		"html_url":          fmt.Sprintf("%s/settings/installations/%d", at.web, id),
		"created_at":        timestamp(app.createdAt), "updated_at": timestamp(app.createdAt), "suspended_at": nil, "suspended_by": nil,
	}
	if app.installation.suspended {
		described["suspended_at"] = timestamp(app.createdAt)
	}
	return described
}
