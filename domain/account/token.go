package account

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// newToken returns a secret to hand out, and the hash to keep in its place.
func newToken(prefix string) (token, hash string) {
	token = prefix + strings.ToLower(rand.Text())
	return token, hashToken(token)
}

// hashToken can be a fast hash because a token has 128 random bits: there is nothing to guess.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return hex.EncodeToString(sum[:])
}
