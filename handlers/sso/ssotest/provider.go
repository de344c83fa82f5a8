// Package ssotest is a stand-in for an OpenID Connect provider, which can also give the wrong answers that a real one will not.
package ssotest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The one client that the Provider knows.
const (
	ClientID     = "autopilot"
	ClientSecret = "the client's secret"
)

// Claims are those of an ID token or of the user info. A nil value leaves its claim out.
type Claims = map[string]any

// Answer is what the Provider says about one sign-in.
type Answer struct {
	Token    Claims // added to the claims that are right for the request
	UserInfo Claims // added to the token's subject
	Forged   bool   // signs the token with a key that the Provider does not publish
}

// Person returns the Answer for someone with a verified email address, which is also their subject.
func Person(email string, groups ...string) Answer {
	return Answer{Token: Claims{"sub": email, "email": email, "email_verified": true, "groups": groups}}
}

// With returns the Answer with one claim of the token changed.
func (a Answer) With(claim string, value any) Answer {
	a.Token = maps.Clone(a.Token)
	a.Token[claim] = value
	return a
}

// Provider redeems a code any number of times, so that tests can show that the server does not rely on it to refuse.
type Provider struct {
	*httptest.Server
	t      testing.TB
	now    func() time.Time
	key    jose.JSONWebKey
	grants sync.Map // a code, which is also the access token, to its grant
}

type grant struct {
	Answer
	request url.Values
}

// Start starts a Provider that is closed when the test ends. Its issuer is its URL and a slash.
func Start(t testing.TB, now func() time.Time) *Provider {
	p := &Provider{t: t, now: now, key: newKey(t)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, Claims{
			"issuer": p.URL + "/", "jwks_uri": p.URL + "/keys", "scopes_supported": []string{"openid", "email", "groups"},
			"authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "userinfo_endpoint": p.URL + "/userinfo",
		})
	})
	mux.HandleFunc("GET /keys", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, Claims{"keys": []any{p.key.Public()}})
	})
	mux.HandleFunc("POST /token", p.serveToken)
	mux.HandleFunc("GET /userinfo", p.serveUserInfo)
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	return p
}

func newKey(t testing.TB) jose.JSONWebKey {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	assert.NoError(t, err)
	return jose.JSONWebKey{Key: private, KeyID: "only", Algorithm: string(jose.ES256), Use: "sig"}
}

// Approve stands for a person signing in at the address that the server sent them to. It returns where they are sent back.
func (p *Provider) Approve(authorizationURL string, answer Answer) *url.URL {
	p.t.Helper()
	request, err := url.Parse(authorizationURL)
	require.NoError(p.t, err)
	require.Equal(p.t, "/authorize", request.Path)
	query := request.Query()
	callback, err := url.Parse(query.Get("redirect_uri"))
	require.NoError(p.t, err)

	code := rand.Text()
	p.grants.Store(code, grant{Answer: answer, request: query})
	callback.RawQuery = url.Values{"code": {code}, "state": {query.Get("state")}}.Encode()
	return callback
}

func (p *Provider) grantOf(code string) (grant, bool) {
	stored, _ := p.grants.Load(code)
	found, ok := stored.(grant)
	return found, ok
}

func (p *Provider) serveToken(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != url.QueryEscape(ClientSecret) {
		send(w, http.StatusUnauthorized, Claims{"error": "invalid_client"})
		return
	}
	code := r.FormValue("code")
	g, found := p.grantOf(code)
	if !found || g.request.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) ||
		g.request.Get("redirect_uri") != r.FormValue("redirect_uri") {
		send(w, http.StatusBadRequest, Claims{"error": "invalid_grant"})
		return
	}

	claims := Claims{"iss": p.URL + "/", "aud": ClientID, "nonce": g.request.Get("nonce"), "exp": p.now().Add(time.Minute).Unix()}
	maps.Copy(claims, g.Token)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	key := p.key
	if g.Forged {
		key = newKey(p.t)
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
	assert.NoError(p.t, err)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	assert.NoError(p.t, err)
	send(w, http.StatusOK, Claims{"access_token": code, "token_type": "Bearer", "id_token": token})
}

func (p *Provider) serveUserInfo(w http.ResponseWriter, r *http.Request) {
	g, found := p.grantOf(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if !found {
		send(w, http.StatusUnauthorized, nil)
		return
	}
	info := Claims{"sub": g.Token["sub"]}
	maps.Copy(info, g.UserInfo)
	send(w, http.StatusOK, info)
}

func send(w http.ResponseWriter, status int, body Claims) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have left.
}
