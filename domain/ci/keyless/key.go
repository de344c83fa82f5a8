package keyless

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"autopilot/domain/account"
)

// keyPrefix begins as an API key does, so that it too counts as a bearer token. None of those has a second underscore.
const keyPrefix = "ap_wf_"

// IsKey tells a workflow's key, valid or not, from an API key.
func IsKey(secret string) bool {
	return strings.HasPrefix(secret, keyPrefix)
}

// grant is what a key says. It is signed and not stored, so a build waits for no write, and nothing is left to delete.
type grant struct {
	OrgID     string
	Workflow  account.Workflow
	ExpiresAt time.Time
}

type signer struct {
	secret []byte
}

func (s signer) sign(g grant) string {
	payload, _ := json.Marshal(g) // text, numbers and a time cannot fail
	body := keyPrefix + base64.RawURLEncoding.EncodeToString(payload)
	return body + "." + s.signature(body)
}

func (s signer) open(key string) (g grant, isSigned bool) {
	body, signature, _ := strings.Cut(key, ".")
	if !hmac.Equal([]byte(signature), []byte(s.signature(body))) {
		return g, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(body, keyPrefix))
	isSigned = err == nil && json.Unmarshal(payload, &g) == nil
	return g, isSigned
}

// signature covers the prefix, so that nothing else which the secret signs can pass for a key.
func (s signer) signature(body string) string {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write([]byte(body))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
