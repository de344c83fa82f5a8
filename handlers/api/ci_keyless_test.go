package api_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/connection"
	"autopilot/handlers/github/githubtest"
)

const (
	workflowRoutePath    = "/api/v1/tenant/ci/route"
	githubConnectionPath = "/api/v1/tenant/ci/autopilot/github/connection"
)

func connectedKeyless(t *testing.T, database *db.DB) *apptest.Keyless {
	k := apptest.NewKeyless(t, database)
	require.NoError(t, k.Connect(apptest.Org, githubtest.Grant{}))
	return k
}

// workflowRequest is for the repository of the stand-in's tokens, unless fields say otherwise.
func workflowRequest(fields map[string]any) map[string]any {
	request := map[string]any{"repository": "acme/api", "default": "ubuntu-24.04"}
	maps.Copy(request, fields)
	return request
}

func storedRepositories(t *testing.T, k *apptest.Keyless, id int64) (names []string) {
	orgID := k.Caller(apptest.Org, account.Owner).Org.ID
	require.NoError(t, cistore.New(k.DB).Connection.Update(t.Context(), orgID, func(tx connection.Tx) error {
		found, err := tx.RepositoriesWithID(t.Context(), id)
		for _, r := range found {
			names = append(names, r.Host+"/"+r.Name)
		}
		return err
	}))
	return names
}

func TestAWorkflowRoutesInTheOrganizationThatHoldsItsOwner(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		k := apptest.NewKeyless(t, database)
		require.NoError(t, k.Connect("Rival", githubtest.Grant{Role: "member"}))
		require.NoError(t, k.Connect(apptest.Org, githubtest.Grant{}))
		workflow := k.Workflow(nil)

		decision := workflow.Post(workflowRoutePath, workflowRequest(nil)).Data()["decision_id"].(string)
		assert.Contains(t, k.Key().Get("/api/v1/tenant/ci/autopilot/decisions").Body, decision)
		assert.NotContains(t, k.KeyIn("Rival").Get("/api/v1/tenant/ci/autopilot/decisions").Body, decision)

		other := apptest.Configured(t, database, k.Config)
		workflow.At(other.URL).Post(workflowRoutePath, workflowRequest(nil)).Data()
		k.Anonymous().With("Authorization", "Bearer "+workflow.Header.Get("X-API-Key")).Post(workflowRoutePath, workflowRequest(nil)).Data()
		workflow.With("X-CostGraph-Tenant-ID", k.Caller("Rival", account.Owner).Org.ID).
			Post(workflowRoutePath, workflowRequest(nil)).Refused(http.StatusForbidden)
	})
}

func TestAWorkflowCannotRouteForOrRenameAnotherRepository(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		k := connectedKeyless(t, database)
		key := k.Key()
		key.Post(workflowRoutePath, workflowRequest(map[string]any{"repository": "acme/web", "repository_id": "7", "github_server_url": "https://github.com"})).Data()
		key.Post(workflowRoutePath, workflowRequest(map[string]any{"repository": "corp/pay", "repository_id": "42", "github_server_url": "https://git.example"})).Data()
		workflow := k.Workflow(nil)

		for _, test := range []struct {
			field   string
			request map[string]any
		}{
			{"repository", map[string]any{"repository": "acme/web"}},
			{"repository", map[string]any{"repository": "acme/web", "repository_id": "42"}},
			{"repository_id", map[string]any{"repository_id": "7"}},
			{"github_server_url", map[string]any{"repository_id": "42", "github_server_url": "https://git.example"}},
		} {
			message := workflow.Post(workflowRoutePath, workflowRequest(test.request)).Refused(http.StatusForbidden)
			assert.Contains(t, message, test.field+": this key routes only for acme/api")
		}

		// With no host, this id would match the repository on the other GitHub.
		workflow.Post(workflowRoutePath, workflowRequest(map[string]any{"repository_id": "42"})).Data()
		workflow.Post(workflowRoutePath, workflowRequest(map[string]any{"repository": "Acme/API", "github_server_url": "https://GitHub.com/"})).Data()
		assert.Equal(t, []string{"git.example/corp/pay", "github.com/acme/api"}, storedRepositories(t, k, 42))
		assert.Equal(t, []string{"github.com/acme/web"}, storedRepositories(t, k, 7))
	})
}

func TestAWorkflowDoesNotReachTheRepositoryThatUsedToHaveItsName(t *testing.T) {
	k := connectedKeyless(t, dbtest.SQLite(t))
	for _, name := range []string{"acme/api", "acme/legacy"} {
		k.Workflow(githubtest.Claims{"repository": name, "repository_id": "7"}).Post(workflowRoutePath, workflowRequest(map[string]any{"repository": name})).Data()
	}
	require.Equal(t, []string{"github.com/acme/legacy"}, storedRepositories(t, k, 7), "a workflow's own rename is followed")

	decision := k.Workflow(nil).Post(workflowRoutePath, workflowRequest(nil)).Data()["decision_id"].(string)
	key := k.Key()
	assert.Contains(t, key.Get("/api/v1/tenant/ci/autopilot/decisions?repository=acme/api").Body, decision)
	assert.NotContains(t, key.Get("/api/v1/tenant/ci/autopilot/decisions?repository=acme/legacy").Body, decision)
}

func TestARefusedTokenIsToldWhy(t *testing.T) {
	k := connectedKeyless(t, dbtest.SQLite(t))
	token := func(claims githubtest.Claims) string { return k.Issuer.Token(apptest.PublicURL, claims) }
	stranger := githubtest.StartIssuer(t, time.Now)
	good := strings.Split(token(nil), ".")
	unheld := strings.Split(token(githubtest.Claims{"repository_owner_id": "2000"}), ".")

	for name, test := range map[string]struct {
		token   string
		status  int
		message string
	}{
		"another owner":         {token(githubtest.Claims{"repository_owner_id": "2000"}), 403, "not set up for this repository's owner"},
		"another audience":      {k.Issuer.Token("https://github.com/acme", nil), 401, "audience is not this server's public address, " + apptest.PublicURL},
		"another port":          {k.Issuer.Token(apptest.PublicURL+":8080", nil), 401, "audience"},
		"a longer host":         {k.Issuer.Token(apptest.PublicURL+".invalid", nil), 401, "audience"},
		"no audience":           {token(githubtest.Claims{"aud": nil}), 401, "audience"},
		"another issuer":        {stranger.Token(apptest.PublicURL, nil), 401, "--github-oidc-issuer"},
		"another's key":         {stranger.Token(apptest.PublicURL, githubtest.Claims{"iss": k.Issuer.URL}), 401, "signature"},
		"changed to this owner": {unheld[0] + "." + good[1] + "." + unheld[2], 401, "signature"},
		"changed to another":    {good[0] + "." + unheld[1] + "." + good[2], 401, "signature"},
		"unsigned":              {base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + good[1] + ".", 401, "not an OIDC token"},
		"expired":               {token(githubtest.Claims{"exp": time.Now().Add(-time.Second).Unix()}), 401, "has expired"},
		"no expiry":             {token(githubtest.Claims{"exp": nil}), 401, "has expired"},
		"not valid yet":         {token(githubtest.Claims{"nbf": time.Now().Add(time.Hour).Unix()}), 401, "not valid yet"},
		"no repository":         {token(githubtest.Claims{"repository": nil}), 401, "does not name a repository"},
		"no repository id":      {token(githubtest.Claims{"repository_id": nil}), 401, "does not name a repository"},
		"a name for an id":      {token(githubtest.Claims{"repository_owner_id": "acme"}), 401, "does not name a repository"},
		"an API key":            {"ap_madeup", 401, "not an OIDC token"},
		"empty":                 {" ", 400, "token: must be"},
		"huge":                  {strings.Repeat("x", 20_000), 400, "token: must be"},
	} {
		message := k.Exchange(test.token).Refused(test.status)
		assert.Contains(t, message, test.message, name)
		assert.NotContains(t, message, apptest.Org, name)
	}
	assert.Zero(t, stranger.Fetches())
}

func TestTheSpellingOfATokenDoesNotMatter(t *testing.T) {
	k := connectedKeyless(t, dbtest.SQLite(t))
	for _, claims := range []githubtest.Claims{
		{"aud": apptest.PublicURL + "/"},
		{"aud": strings.ToUpper(apptest.PublicURL)},
		{"aud": apptest.PublicURL + ":80/"},
		{"aud": []string{"another", apptest.PublicURL}},
		{"repository_id": 42, "repository_owner_id": 1000},
	} {
		assert.Equal(t, "acme/api", k.Exchange(k.Issuer.Token(apptest.PublicURL, claims) + "\n").Data()["repository"], claims)
	}
}

func TestAWorkflowsKeyEnds(t *testing.T) {
	k := connectedKeyless(t, dbtest.SQLite(t))
	refused := func(workflow *apptest.Client) {
		t.Helper()
		workflow.Post(workflowRoutePath, workflowRequest(nil)).Refused(http.StatusUnauthorized)
	}
	workflow := k.Workflow(nil)

	grant, _, _ := strings.Cut(workflow.Header.Get("X-API-Key"), ".")
	_, otherSignature, _ := strings.Cut(k.Workflow(githubtest.Claims{"repository_id": "7"}).Header.Get("X-API-Key"), ".")
	refused(workflow.With("X-API-Key", grant))
	refused(workflow.With("X-API-Key", grant+"."+otherSignature))
	refused(workflow.At(connectedKeyless(t, dbtest.SQLite(t)).URL))

	k.SetNow(time.Now().Add(5 * time.Minute))
	refused(workflow)

	workflow = k.Workflow(nil)
	workflow.Post(workflowRoutePath, workflowRequest(nil)).Data()
	k.SignedIn(account.Admin).Delete(githubConnectionPath).Data()
	refused(workflow)
	require.NoError(t, k.Connect("Rival", githubtest.Grant{}))
	refused(workflow)
}

func TestTheConnectionSaysWhetherWorkflowsNeedAKey(t *testing.T) {
	k := apptest.NewKeyless(t, dbtest.SQLite(t))
	admin := k.SignedIn(account.Admin)
	put := func(client *apptest.Client, grant githubtest.Grant) apptest.Response {
		return client.Put(githubConnectionPath, map[string]string{"owner": "acme", "token": k.GitHub.NewToken(grant)})
	}
	expect := func(response apptest.Response, state, fix string) {
		t.Helper()
		var status struct {
			Keyless struct {
				Available  bool
				State, Fix string
			}
		}
		response.Into(&status)
		assert.Equal(t, state, status.Keyless.State)
		assert.Equal(t, state == "available", status.Keyless.Available)
		assert.Contains(t, status.Keyless.Fix, fix)
	}
	token := k.Issuer.Token(apptest.PublicURL, nil)

	expect(admin.Get(githubConnectionPath), "not_connected", "Connect it")
	unconnected := k.Exchange(token).Refused(http.StatusForbidden)
	assert.Zero(t, k.Issuer.Fetches(), "a server with nothing connected calls nothing")

	expect(put(admin, githubtest.Grant{Role: "member"}), "imports_only", "an owner's token")
	assert.Equal(t, unconnected, k.Exchange(token).Refused(http.StatusForbidden))
	expect(put(admin, githubtest.Grant{Lacks: []string{githubtest.Members}}), "imports_only", "Members")
	expect(put(admin, githubtest.Grant{}), "available", "")

	rival := k.SignedInTo("Rival", account.Admin)
	assert.NotContains(t, put(rival, githubtest.Grant{}).Refused(http.StatusConflict), apptest.Org)
	expect(rival.Get(githubConnectionPath), "not_connected", "")

	k.Config.PublicURL = ""
	private := apptest.Configured(t, k.DB, k.Config)
	expect(admin.At(private.URL).Get(githubConnectionPath), "no_public_url", "--public-url")
	assert.Contains(t, private.Exchange(k.Issuer.Token(private.URL, nil)).Refused(http.StatusForbidden), "--public-url")
}

func TestAnIssuerThatIsDownIsWorthRetrying(t *testing.T) {
	k := connectedKeyless(t, dbtest.SQLite(t))
	token := k.Issuer.Token(apptest.PublicURL, nil)
	k.Issuer.SetOutage(http.NotFound)
	assert.Contains(t, k.Exchange(token).Refused(http.StatusServiceUnavailable), "keys of "+k.Issuer.URL)

	k.Issuer.SetOutage(nil)
	k.Exchange(token).Data()
}
