package domain

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Version returns text that changes whenever a value does, so that a page can say which one it showed. It is too short to
// give a secret away.
func Version(value any) string {
	text, _ := json.Marshal(value) // every stored value can be written as JSON
	hash := sha256.Sum256(text)
	return hex.EncodeToString(hash[:4])
}
