package handlers_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

func TestUnknownAPIRoutesAnswerInJSON(t *testing.T) {
	key := apptest.New(t).Key()
	require.Contains(t, key.Get("/api/v2/tenant").Refused(http.StatusNotFound), "GET /api/v2/tenant")
	key.Delete(tenantPath + "/nothing").Refused(http.StatusNotFound)
}

func TestAQueryThatCannotBeReadIsRefusedWhole(t *testing.T) {
	key := apptest.New(t).Key()
	for _, query := range []string{"tag_value=%00", "tag_value=%ff", "tag_value=100%", "tag_value=a;b"} {
		require.Contains(t, key.Get(tenantPath+"?"+query).Refused(http.StatusBadRequest), "percent-encoded")
	}
}

func TestABodyPastTheLimitIsRefused(t *testing.T) {
	client := apptest.New(t).Anonymous()
	tooLarge := strings.Repeat("a", 8<<20+1)
	require.Equal(t, http.StatusRequestEntityTooLarge, client.With("Expect", "100-continue").Post("/login", tooLarge).Status)
	ofUnknownLength := io.MultiReader(strings.NewReader(tooLarge))
	require.Equal(t, http.StatusRequestEntityTooLarge, client.Post("/login", ofUnknownLength).Status)
}

func TestOneURLServesThePageAndItsFragment(t *testing.T) {
	member := apptest.New(t).SignedIn(account.Member)

	whole := member.Get("/settings/members")
	require.Contains(t, whole.Body, "<html")
	require.Contains(t, whole.Header.Get("Content-Security-Policy"), "default-src 'self'")

	fragment := member.With("HX-Request", "true").Get("/settings/members")
	require.NotContains(t, fragment.Body, "<html")
	require.Equal(t, "Members", fragment.Page(http.StatusOK).Find("h1").Text())

	restored := member.With("HX-Request", "true").With("HX-History-Restore-Request", "true").Get("/settings/members")
	require.Equal(t, whole.Page(http.StatusOK).Text(), restored.Page(http.StatusOK).Text())
}

func TestEveryAssetOfAPageIsServedFromHere(t *testing.T) {
	client := apptest.New(t).Anonymous()
	assets := client.Get("/login").Page(http.StatusOK).Find("script, link, img")
	require.NotZero(t, assets.Length())
	for _, asset := range assets.EachIter() {
		response := client.Get(asset.AttrOr("src", asset.AttrOr("href", "")))
		require.Equal(t, http.StatusOK, response.Status)
		require.Contains(t, response.Header.Get("Cache-Control"), "immutable")
	}
}
