// Package secretstore brings an installation back into use after the key to its secrets has been lost.
package secretstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"autopilot/db"
	"autopilot/db/alertstore"
	"autopilot/db/auditstore"
	"autopilot/db/cistore"
	"autopilot/db/feedstore"
	"autopilot/domain/audit"
	"autopilot/domain/feed"
)

// Loss is something whose secret cannot be read, and which must be set up again.
type Loss struct {
	Org  string // its name; empty for the installation as a whole
	What string
	// SignsOut marks the cookie secret, without which everyone must sign in again.
	SignsOut bool
}

// sharedTable holds the secrets that belong to no organization.
const sharedTable = "secrets"

var errRehearsal = errors.New("this was a rehearsal")

// ListLost returns what Forget would remove, and changes nothing.
func ListLost(ctx context.Context, database *db.DB, keys db.SecretKeys) (losses []Loss, err error) {
	err = database.Write(ctx, func(tx db.Tx) error {
		if losses, err = forgetAll(ctx, tx, keys); err != nil {
			return err
		}
		return errRehearsal
	})
	if errors.Is(err, errRehearsal) {
		return losses, nil
	}
	return nil, err
}

// Forget removes everything whose secret keys cannot read, all or nothing, and records each in the audit log.
// No server may be running.
func Forget(ctx context.Context, database *db.DB, keys db.SecretKeys) (losses []Loss, err error) {
	err = database.Write(ctx, func(tx db.Tx) error {
		losses, err = forgetAll(ctx, tx, keys)
		return err
	})
	return losses, err
}

func forgetAll(ctx context.Context, tx db.Tx, keys db.SecretKeys) (losses []Loss, err error) {
	err = db.ForgetLostSecrets(ctx, tx, keys, func(lost db.LostSecret) error {
		loss, err := forget(ctx, tx, lost)
		if err != nil {
			return err
		}
		losses = append(losses, loss)
		return record(ctx, tx, lost, loss)
	})
	return losses, err
}

// operator is whoever runs the command, in the organization of this id.
type operator string

func (o operator) OrgID() string { return string(o) }
func (operator) Name() string    { return audit.CommandLine }

// record gives every organization the entry for a secret of the whole installation.
func record(ctx context.Context, tx db.Tx, lost db.LostSecret, loss Loss) error {
	by, insert := operator(lost.Row[0]), auditstore.Insert
	if lost.Table == sharedTable {
		by, insert = "", auditstore.InsertEverywhere
	}
	edit := audit.Edit{Caller: by, Area: audit.Organization, At: time.Now(), Subject: "Unreadable secret"}
	changes, err := edit.Diff(map[string]string{"lost": loss.What}, nil)
	if err != nil {
		return err
	}
	return insert(ctx, tx, changes)
}

func forget(ctx context.Context, tx db.Tx, lost db.LostSecret) (loss Loss, err error) {
	if lost.Table == sharedTable {
		loss.SignsOut = lost.Row[0] == "cookie"
		loss.What = "the " + lost.Row[0] + " secret, which the next start replaces"
		return loss, db.Exec(ctx, tx, "delete a secret", `DELETE FROM secrets WHERE name = ?`, lost.Row[0])
	}

	orgID := lost.Row[0]
	if loss.Org, err = db.Get[string](ctx, tx, "name an organization", `SELECT name FROM organizations WHERE id = ?`, orgID); err != nil {
		return loss, err
	}
	switch lost.Table {
	case "ci_webhooks":
		loss.What = "the secret of GitHub's webhook"
		err = cistore.ForgetWebhook(ctx, tx, orgID)
	case "ci_github_connections":
		loss.What = "the connection to GitHub"
		err = cistore.ForgetConnection(ctx, tx, orgID)
	case "ci_github_pending_apps":
		loss.What = "the GitHub App that is not yet installed"
		err = cistore.ForgetPendingApp(ctx, tx, orgID)
	case "sandbox_feeds":
		loss.What = "the feed from " + lost.Row[1]
		err = feedstore.ForgetFeed(ctx, tx, feed.Key{OrgID: orgID, Provider: feed.Provider(lost.Row[1])})
	case "alert_destinations":
		var name string
		name, err = alertstore.ForgetDestination(ctx, tx, orgID, lost.Row[1])
		loss.What = fmt.Sprintf("the alert destination %q", name)
	default:
		err = fmt.Errorf("there is no way to forget a secret in %s", lost.Table)
	}
	return loss, err
}
