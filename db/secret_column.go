package db

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"autopilot/domain"
)

// Why a stored secret cannot be read.
var (
	ErrSecretKeyMissing = errors.New("the database's secrets are encrypted, and no key was given")
	ErrSecretKeyWrong   = errors.New("the database's secrets are encrypted under another key")
	ErrSecretDamaged    = errors.New("an encrypted secret has been altered, or moved from another row")
)

// SecretColumn is a column of secrets that must be read back, and so cannot be hashed.
// A store passes each value through Seal and Open, with the values of its row's primary key.
type SecretColumn struct {
	table, name string
	key         []string
}

// The columns of secrets.
var (
	SharedSecret      = SecretColumn{"secrets", "value", []string{"name"}}
	WebhookSecret     = SecretColumn{"ci_webhooks", "secret", []string{"org_id"}}
	GitHubToken       = SecretColumn{"ci_github_connections", "token", []string{"org_id"}}
	GitHubApp         = SecretColumn{"ci_github_connections", "app", []string{"org_id"}}
	PendingGitHubApp  = SecretColumn{"ci_github_pending_apps", "app", []string{"org_id"}}
	FeedSecret        = SecretColumn{"sandbox_feeds", "secret", []string{"org_id", "provider"}}
	DestinationURL    = SecretColumn{"alert_destinations", "url", []string{"org_id", "id"}}
	DestinationSecret = SecretColumn{"alert_destinations", "secret", []string{"org_id", "id"}}

	// secretColumns is what a change of key encrypts again. Every column above must be in it.
	secretColumns = []SecretColumn{
		SharedSecret, WebhookSecret, GitHubToken, GitHubApp, PendingGitHubApp, FeedSecret, DestinationURL, DestinationSecret,
	}
)

const (
	// An encrypted value is sealedPrefix, the key's id, a colon, and the nonce and ciphertext in base64.
	sealedPrefix = "aes256gcm:"
	// escapePrefix goes before a plain secret that happens to begin with sealedPrefix.
	escapePrefix = sealedPrefix + ":"

	// secretsLock is shared by the writers of secrets, and taken alone by a change of key.
	secretsLock = "secrets"
)

func (c SecretColumn) String() string {
	return c.table + "." + c.name
}

// Seal returns what to store for a secret. It uses the key that the database is under at this moment, which another server
// may have changed since this one started, and keeps that from changing until tx ends.
func (c SecretColumn) Seal(ctx context.Context, tx Tx, secret string, row ...string) (string, error) {
	if secret == "" {
		return "", nil
	}
	if err := lockShared(ctx, tx, secretsLock); err != nil {
		return "", err
	}
	key, err := currentKey(ctx, tx)
	if err != nil {
		return "", err
	}
	return c.seal(key, secret, row), nil
}

// Open returns the secret that a stored value stands for, whether it is encrypted or not.
func (c SecretColumn) Open(q Querier, stored string, row ...string) (string, error) {
	secret, err := c.open(q.secretKeys(), stored, row)
	if err != nil {
		return "", secretsUnavailable(fmt.Errorf("read %s: %w", c, err))
	}
	return secret, nil
}

// StoredAs reports whether a row holds a secret, and returns the stored value for a WHERE clause to compare with.
// The secret itself would match nothing there, since it is encrypted differently each time.
func (c SecretColumn) StoredAs(ctx context.Context, q Querier, secret string, row ...string) (stored string, holds bool, err error) {
	where, args := c.whereRow(row)
	stored, found, err := Find[string](ctx, q, "get "+c.String(), `SELECT `+c.name+` FROM `+c.table+where, args...)
	if !found {
		return "", false, err
	}
	current, err := c.Open(q, stored, row...)
	return stored, err == nil && current == secret, err
}

func (c SecretColumn) whereRow(row []string) (where string, args []any) {
	return ` WHERE ` + strings.Join(c.key, ` = ? AND `) + ` = ?`, domain.Map(row, func(value string) any { return value })
}

func (c SecretColumn) seal(key *SecretKey, secret string, row []string) string {
	switch {
	case key != nil && secret != "":
		return sealedPrefix + key.id + ":" + base64.StdEncoding.EncodeToString(key.aead.Seal(nil, nil, []byte(secret), c.place(row)))
	case strings.HasPrefix(secret, sealedPrefix):
		return escapePrefix + secret
	}
	return secret
}

func (c SecretColumn) open(keys SecretKeys, stored string, row []string) (string, error) {
	sealed, isSealed := strings.CutPrefix(stored, sealedPrefix)
	if !isSealed || strings.HasPrefix(stored, escapePrefix) {
		return strings.TrimPrefix(stored, escapePrefix), nil
	}

	keyID, encoded, _ := strings.Cut(sealed, ":")
	key, err := keys.find(keyID)
	if err != nil {
		return "", err
	}
	ciphertext, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", ErrSecretDamaged
	}
	secret, err := key.aead.Open(nil, nil, ciphertext, c.place(row))
	if err != nil {
		return "", ErrSecretDamaged
	}
	return string(secret), nil
}

// place is authenticated with a secret, so that one organization's cannot be copied into another's row and used there.
func (c SecretColumn) place(row []string) []byte {
	return []byte(c.String() + "\x00" + strings.Join(row, "\x00"))
}

// currentKey returns the key that the database's secrets are under, or nil if they are stored as given.
func currentKey(ctx context.Context, q Querier) (*SecretKey, error) {
	state, encrypted, err := readEncryption(ctx, q)
	if !encrypted {
		return nil, err
	}
	key, err := q.secretKeys().find(state.KeyID)
	if err != nil {
		return nil, secretsUnavailable(err)
	}
	return key, nil
}

// secretsUnavailable asks the caller to try again, since another server may well have the key.
func secretsUnavailable(cause error) error {
	return &domain.Error{
		Code:    domain.CodeUnavailable,
		Message: "This server cannot read the stored secrets. Its operator must restart it with their --secret-key.",
		Cause:   cause,
	}
}
