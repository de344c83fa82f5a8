// Package feedstest signs deliveries as the sandbox providers do. It shares no code with the adapters that verify them.
package feedstest

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"time"
)

// Secret suits every provider. signingKey is what its base64 stands for.
const (
	Secret     = "whsec_c2lnbmluZy1rZXktZm9yLXRoZS10ZXN0"
	signingKey = "signing-key-for-the-test"
)

// Sign returns the headers with which a provider that has Secret would send body at a time.
func Sign(provider, body string, at time.Time) http.Header {
	header := http.Header{}
	switch provider {
	case "e2b":
		sum := sha256.Sum256([]byte(Secret + body))
		header.Set("e2b-signature", base64.RawStdEncoding.EncodeToString(sum[:]))
	case "daytona":
		timestamp := strconv.FormatInt(at.Unix(), 10)
		mac := hmac.New(sha256.New, []byte(signingKey))
		mac.Write([]byte("msg_1." + timestamp + "." + body))
		header.Set("svix-id", "msg_1")
		header.Set("svix-timestamp", timestamp)
		header.Set("svix-signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	case "vercel":
		mac := hmac.New(sha1.New, []byte(Secret))
		mac.Write([]byte(body))
		header.Set("x-vercel-signature", hex.EncodeToString(mac.Sum(nil)))
	}
	return header
}
