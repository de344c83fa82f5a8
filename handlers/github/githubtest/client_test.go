package githubtest_test

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/handlers/github/githubtest"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func atNoon() time.Time { return noon }

type response struct {
	request *http.Request
	status  int
	header  http.Header
	body    []byte
}

// call sends a request with a credential, and with more headers in pairs.
func call(t *testing.T, method, url, credential string, headers ...string) response {
	t.Helper()
	return callWith(t, method, url, credential, "", headers...)
}

func callWith(t *testing.T, method, url, credential, payload string, headers ...string) response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(payload))
	require.NoError(t, err)
	if credential != "" {
		request.Header.Set("Authorization", "Bearer "+credential)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}

	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	return response{request: request, status: answer.StatusCode, header: answer.Header, body: body}
}

func decode[T any](t *testing.T, r response) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(r.body, &value), "%s", r.body)
	return value
}

// jwt names one App as its issuer, and is signed with another's key or the same one's.
func jwt(t *testing.T, issuer, signer *githubtest.App, expires time.Time) string {
	block, _ := pem.Decode([]byte(signer.PEM))
	key, err := x509.ParsePKCS1PrivateKey(block.Bytes)
	require.NoError(t, err)

	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iss":%d,"iat":%d,"exp":%d}`, issuer.ID, noon.Add(-time.Minute).Unix(), expires.Unix())
	unsigned := encode([]byte(`{"alg":"RS256"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(unsigned))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	require.NoError(t, err)
	return unsigned + "." + encode(signature)
}

// job ran for a minute in acme/api.
func job(runID int64, attempt int, created time.Time, conclusion string) citest.Job {
	return citest.Job{
		Run:   citest.Run{Repository: "acme/api", Path: ".github/workflows/ci.yml", Workflow: "CI", ID: runID, Attempt: attempt},
		JobID: runID*10 + int64(attempt), Name: "test", Labels: []string{"ubuntu-latest"}, Conclusion: conclusion,
		Created: created, Started: created.Add(5 * time.Second), Completed: created.Add(65 * time.Second),
	}
}
