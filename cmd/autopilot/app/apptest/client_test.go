package apptest_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
)

const routePath = "/api/v1/tenant/sandboxes/route"

// failureRecorder collects a client's failures instead of failing the test.
type failureRecorder struct {
	testing.TB
	failures string
}

func (r *failureRecorder) Errorf(format string, args ...any) {
	r.failures += fmt.Sprintf(format, args...)
}

func (r *failureRecorder) FailNow() {}

func TestClientFailsOnAnAcceptedRequestThatDoesNotConform(t *testing.T) {
	client := apptest.New(t).Key()

	for _, test := range []struct {
		name, method, path, body, want string
	}{
		{
			name:   "undocumented query parameter",
			method: http.MethodGet,
			path:   "/api/v1/tenant?verbose=1",
			want:   `query parameter "verbose" is not documented`,
		},
		{
			name:   "query value outside its enum",
			method: http.MethodGet,
			path:   "/api/v1/tenant/sandboxes/autopilot/history?state=Running",
			want:   `parameter "state"`,
		},
		{
			name:   "body without a required field",
			method: http.MethodPost,
			path:   "/api/v1/tenant/sandboxes/events",
			body:   `{"events":[{"provider":"modal","at":"2026-01-01T00:00:00Z"}]}`,
			want:   `property "type" is missing`,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			recorder := &failureRecorder{TB: t}
			response := client.For(recorder).Do(test.method, test.path, test.body)
			require.Equal(t, http.StatusOK, response.Status)
			require.Contains(t, recorder.failures, test.want)

			recorder = &failureRecorder{TB: t}
			client.For(recorder).WithoutRequestValidation().Do(test.method, test.path, test.body)
			require.Empty(t, recorder.failures)
		})
	}
}

func TestClientAllowsConformingAndRefusedRequests(t *testing.T) {
	recorder := &failureRecorder{TB: t}
	client := apptest.New(t).Key().For(recorder).With("Content-Type", "text/plain")

	require.Equal(t, http.StatusOK, client.Post(routePath, `{"providers":["modal"]}`).Status)
	require.Equal(t, http.StatusBadRequest, client.Post(routePath, `{"providers":7}`).Status)
	require.Empty(t, recorder.failures)
}
