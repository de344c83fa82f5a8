// Package secretstore brings an installation back into use after the key to its secrets has been lost.
package secretstore

import (
	"context"
	"errors"
	"fmt"

	"autopilot/db"
	"autopilot/db/alertstore"
	"autopilot/db/cistore"
	"autopilot/db/feedstore"
	"autopilot/domain/feed"
)

// Loss is something whose secret cannot be read, and which must be set up again.
type Loss struct {
	Org  string // its name; empty for the installation as a whole
	What string
}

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

// Forget removes everything whose secret keys cannot read, all or nothing. No server may be running.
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
		losses = append(losses, loss)
		return err
	})
	return losses, err
}

func forget(ctx context.Context, tx db.Tx, lost db.LostSecret) (loss Loss, err error) {
	if lost.Table == "secrets" {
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
