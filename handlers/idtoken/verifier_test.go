package idtoken_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/handlers/github/githubtest"
	"autopilot/handlers/idtoken"
)

type fixture struct {
	*githubtest.Issuer
	t        *testing.T
	verifier *idtoken.Verifier
	elapsed  atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t}
	f.Issuer = githubtest.StartIssuer(t, f.now)
	f.verifier = idtoken.NewVerifier(f.URL, 1500*time.Millisecond, f.now)
	return f
}

func (f *fixture) now() time.Time {
	return time.Date(2026, 12, 16, 12, 0, 0, 0, time.UTC).Add(time.Duration(f.elapsed.Load()))
}

func (f *fixture) advance(d time.Duration) {
	f.elapsed.Add(int64(d))
}

func (f *fixture) verify(token string) error {
	_, err := f.verifier.Verify(f.t.Context(), token)
	return err
}

// lastingToken outlives every wait in these tests.
func (f *fixture) lastingToken() string {
	return f.Token("any", githubtest.Claims{"exp": f.now().AddDate(1, 0, 0).Unix()})
}

func hang(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
}

func TestKeysAreFetchedWhenFirstNeededAndKept(t *testing.T) {
	f := newFixture(t)
	require.ErrorIs(t, f.verify("not a token"), idtoken.ErrMalformed)
	require.ErrorIs(t, f.verify(f.Token("any", githubtest.Claims{"iss": f.URL + "/other"})), idtoken.ErrOtherIssuer)
	require.Zero(t, f.Fetches())

	for range 5 {
		require.NoError(t, f.verify(f.lastingToken()))
	}
	require.Equal(t, 1, f.Fetches())
}

func TestAFloodOfUnknownKeysMakesFewFetches(t *testing.T) {
	f := newFixture(t)
	var flood sync.WaitGroup
	for sender := range 10 {
		flood.Go(func() {
			for i := range 10 {
				assert.Error(t, f.verify(f.TokenWithKeyID(fmt.Sprint(sender, "-", i), "any", nil)))
			}
		})
	}
	flood.Wait()
	require.Equal(t, 3, f.Fetches())
	require.NoError(t, f.verify(f.lastingToken()))

	f.Rotate()
	f.advance(10 * time.Second)
	require.NoError(t, f.verify(f.lastingToken()))
	require.Equal(t, 4, f.Fetches())
}

func TestANewKeyWorksAtOnce(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.verify(f.lastingToken()))
	f.Rotate()
	require.NoError(t, f.verify(f.lastingToken()))
}

func TestAWithdrawnKeyStopsWorking(t *testing.T) {
	f := newFixture(t)
	token := f.lastingToken()
	require.NoError(t, f.verify(token))

	f.Rotate()
	f.advance(time.Hour)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.ErrorIs(t, f.verify(token), idtoken.ErrUnverified)
	}, time.Minute, 5*time.Millisecond)
}

func TestCachedKeysOutlastAnOutage(t *testing.T) {
	// The redirect and the huge answer would lead to the real keys, if they were followed or read to the end.
	for name, outage := range map[string]func(issuer string) http.HandlerFunc{
		"an error":  func(string) http.HandlerFunc { return http.NotFound },
		"no answer": func(string) http.HandlerFunc { return hang },
		"a redirect": func(issuer string) http.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery == "" {
					http.Redirect(w, r, "?moved", http.StatusFound)
					return
				}
				fmt.Fprintf(w, `{"jwks_uri": "%s/.well-known/jwks"}`, issuer)
			}
		},
		"a huge answer": func(issuer string) http.HandlerFunc {
			return func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{%s"jwks_uri": "%s/.well-known/jwks"}`, strings.Repeat(" ", 2<<20), issuer)
			}
		},
		"no keys": func(issuer string) http.HandlerFunc {
			return func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"jwks_uri": "%s/.well-known/openid-configuration", "keys": []}`, issuer)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			known := f.lastingToken()
			require.NoError(t, f.verify(known))

			f.SetOutage(outage(f.URL))
			f.Rotate()
			f.advance(48 * time.Hour)
			require.NoError(t, f.verify(known))
			require.ErrorIs(t, f.verify(f.lastingToken()), idtoken.ErrUnavailable)
			require.NoError(t, f.verify(known))
		})
	}
}
