package idtoken

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
)

const (
	fetchTimeout     = 10 * time.Second
	maxDocumentBytes = 1 << 20
)

// DiscoveryPath follows an issuer in the address of its discovery document.
const DiscoveryPath = "/.well-known/openid-configuration"

// Client calls an issuer. It follows no redirect, which could carry a secret elsewhere.
var Client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Discovery is what an issuer says about itself.
type Discovery struct {
	Issuer           string   `json:"issuer"`
	KeysURL          string   `json:"jwks_uri"`
	AuthorizationURL string   `json:"authorization_endpoint"`
	TokenURL         string   `json:"token_endpoint"`
	UserInfoURL      string   `json:"userinfo_endpoint"`
	Scopes           []string `json:"scopes_supported"`
	TokenAuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

// Discover stands in for oidc.NewProvider, which reads an answer of any size and quotes it in its error.
func Discover(ctx context.Context, issuer string) (discovery Discovery, err error) {
	if err := GetJSON(ctx, strings.TrimRight(issuer, "/")+DiscoveryPath, "", &discovery); err != nil {
		return Discovery{}, fmt.Errorf("read the discovery document: %w", err)
	}
	return discovery, nil
}

func fetchKeys(ctx context.Context, issuer string) (keys []jose.JSONWebKey, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	discovery, err := Discover(ctx, issuer)
	if err != nil {
		return nil, err
	}
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := GetJSON(ctx, discovery.KeysURL, "", &set); err != nil {
		return nil, fmt.Errorf("read the key set: %w", err)
	}

	for _, text := range set.Keys {
		// A key of a kind that we do not know must not cost us the others.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) == nil && key.IsPublic() {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("the key set has no usable key")
	}
	return keys, nil
}

// GetJSON reads a document from an issuer. The access token may be empty.
func GetJSON(ctx context.Context, address, accessToken string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "AutoPilot")
	if accessToken != "" {
		request.Header.Set("Authorization", "Bearer "+accessToken)
	}
	response, err := Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxDocumentBytes)).Decode(into)
}
