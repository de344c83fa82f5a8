package githubtest

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	requestToken    = "the-runners-request-token"
	idTokenLifetime = 5 * time.Minute
)

// Claims change those of an ID token. A nil value leaves its claim out.
type Claims = map[string]any

// Issuer is a stand-in for the service that gives OIDC tokens to Actions jobs. Unless told otherwise, its tokens are those of the
// repository acme/api with the id 42, whose owner is the default one of a Server.
type Issuer struct {
	URL string

	t   testing.TB
	now func() time.Time

	mu      sync.Mutex
	key     jose.JSONWebKey
	outage  http.HandlerFunc
	fetches int
}

// StartIssuer starts an Issuer that is closed when the test ends.
func StartIssuer(t testing.TB, now func() time.Time) *Issuer {
	i := &Issuer{t: t, now: now}
	i.Rotate()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", i.serveDiscovery)
	mux.HandleFunc("GET /.well-known/jwks", i.serveKeys)
	mux.HandleFunc("GET /idtoken", i.serveToken)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	i.URL = server.URL
	return i
}

// Rotate withdraws the signing key, and makes another.
func (i *Issuer) Rotate() {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(i.t, err)

	i.mu.Lock()
	defer i.mu.Unlock()
	i.key = jose.JSONWebKey{Key: private, KeyID: rand.Text(), Algorithm: string(jose.RS256), Use: "sig"}
}

// SetOutage makes a handler answer every fetch of the keys, or ends that if it is nil.
func (i *Issuer) SetOutage(handler http.HandlerFunc) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.outage = handler
}

// Fetches returns how often a fetch of the keys has begun.
func (i *Issuer) Fetches() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.fetches
}

// RunnerEnv returns the variables of a job that has the permission id-token: write.
func (i *Issuer) RunnerEnv() []string {
	return []string{"ACTIONS_ID_TOKEN_REQUEST_URL=" + i.URL + "/idtoken?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=" + requestToken}
}

// Token returns a signed ID token.
func (i *Issuer) Token(audience string, changes Claims) string {
	return i.TokenWithKeyID("", audience, changes)
}

// TokenWithKeyID is Token with a header that names another key than the one that signs it.
func (i *Issuer) TokenWithKeyID(keyID, audience string, changes Claims) string {
	now := i.now()
	claims := with(Claims{
		"iss": i.URL, "aud": audience, "sub": "repo:acme/api:ref:refs/heads/main", "jti": rand.Text(),
		"iat": now.Unix(), "nbf": now.Unix(), "exp": now.Add(idTokenLifetime).Unix(),
		"repository": "Acme/API", "repository_id": "42", "repository_owner": "Acme", "repository_owner_id": "1000",
	}, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })

	key := i.signingKey()
	key.KeyID = cmp.Or(keyID, key.KeyID)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, new(jose.SignerOptions).WithType("JWT"))
	if !assert.NoError(i.t, err) {
		return ""
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	assert.NoError(i.t, err)
	return token
}

func (i *Issuer) signingKey() jose.JSONWebKey {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.key
}

func (i *Issuer) serveDiscovery(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	i.fetches++
	outage := i.outage
	i.mu.Unlock()

	if outage != nil {
		outage(w, r)
		return
	}
	sendJSON(w, object{"issuer": i.URL, "jwks_uri": i.URL + "/.well-known/jwks", "id_token_signing_alg_values_supported": []string{"RS256"}})
}

func (i *Issuer) serveKeys(w http.ResponseWriter, _ *http.Request) {
	key := i.signingKey()
	sendJSON(w, object{"keys": []any{object{"kty": "of a later standard"}, key.Public()}})
}

func (i *Issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+requestToken {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	sendJSON(w, object{"value": i.Token(cmp.Or(r.URL.Query().Get("audience"), "https://github.com/acme"), nil)})
}

func sendJSON(w http.ResponseWriter, body object) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}
