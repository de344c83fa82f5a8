package db

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	minKeyLength = 32
	// Thirty-two random hex digits have fewer distinct ones than this about once in thirty million times.
	minKeyVariety = 8
)

var errWeakKey = fmt.Errorf("is too weak: it needs at least %d random characters; make one with `openssl rand -base64 32`", minKeyLength)

// SecretKey encrypts secrets with AES-256-GCM.
type SecretKey struct {
	id   string
	aead cipher.AEAD
}

// ParseSecretKey returns nil for empty text. Its error never quotes the text.
//
// Spaces, quotes and a byte order mark around a key are dropped, because the ways of passing one differ in which they keep.
func ParseSecretKey(text string) (*SecretKey, error) {
	if text == "" {
		return nil, nil
	}
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'\uFEFF", r) })
	characters := []rune(text)
	if len(characters) < minKeyLength || len(slices.Compact(slices.Sorted(slices.Values(characters)))) < minKeyVariety {
		return nil, errWeakKey
	}

	// Stored secrets depend on this derivation, so change none of it. No call fails for these sizes.
	key, _ := hkdf.Key(sha256.New, []byte(text), nil, "autopilot secrets", 32)
	id, _ := hkdf.Key(sha256.New, []byte(text), nil, "autopilot key id", 8)
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &SecretKey{id: hex.EncodeToString(id), aead: aead}, nil
}

// SecretKeys are the keys that a server was given. Either may be nil.
type SecretKeys struct {
	// Main is the key that the secrets are to be under.
	Main *SecretKey
	// Fallback serves for as long as they are under it, which lets servers change keys one at a time.
	Fallback *SecretKey
}

func (k SecretKeys) find(id string) (*SecretKey, error) {
	for _, key := range []*SecretKey{k.Main, k.Fallback} {
		if key != nil && key.id == id {
			return key, nil
		}
	}
	if k == (SecretKeys{}) {
		return nil, ErrSecretKeyMissing
	}
	return nil, ErrSecretKeyWrong
}
