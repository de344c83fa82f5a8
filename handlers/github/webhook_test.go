package github_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/github"
)

func TestTheBodyIsNotReadForAnOrganizationWithoutASecret(t *testing.T) {
	server := apptest.New(t)
	owner := server.Caller(apptest.Org, account.Owner)
	webhook := github.Webhook{Secrets: server.CI.Settings, Recorder: server.CI.Routing}
	body := strings.NewReader("{}")
	request := httptest.NewRequest(http.MethodPost, "/", body)

	_, err := webhook.Receive(owner.Org.ID, request)
	require.Equal(t, domain.CodeUnauthenticated, domain.CodeOf(err))
	require.Equal(t, 2, body.Len(), "the body is still unread")

	require.NoError(t, server.CI.Settings.SetWebhookSecret(t.Context(), owner, "secret"))
	request.Header.Set("X-Hub-Signature-256", github.Sign("secret", []byte("{}")))
	_, err = webhook.Receive(owner.Org.ID, request)
	require.NoError(t, err)
	require.Zero(t, body.Len())
}
