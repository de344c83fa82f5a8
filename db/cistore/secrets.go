package cistore

import (
	"context"
	"encoding/json"

	"autopilot/db"
)

// sealJSON returns what to store for a value with secrets in it.
func (o orgTx) sealJSON(ctx context.Context, column db.SecretColumn, value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return column.Seal(ctx, o.tx, string(text), o.orgID)
}

func openJSON[T any](o orgTx, column db.SecretColumn, stored string) (value T, err error) {
	text, err := column.Open(o.tx, stored, o.orgID)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}

// ForgetWebhook deletes an organization's webhook without reading its secret.
func ForgetWebhook(ctx context.Context, tx db.Tx, orgID string) error {
	return db.Exec(ctx, tx, "delete the webhook", `DELETE FROM ci_webhooks WHERE org_id = ?`, orgID)
}

// ForgetPendingApp deletes an organization's pending App without reading its secrets.
func ForgetPendingApp(ctx context.Context, tx db.Tx, orgID string) error {
	return orgTx{tx: tx, orgID: orgID}.DeletePendingApp(ctx)
}

// ForgetConnection disconnects an organization from GitHub without reading its secrets. Its jobs stay.
func ForgetConnection(ctx context.Context, tx db.Tx, orgID string) error {
	o := orgTx{tx: tx, orgID: orgID}
	if err := o.ForgetImport(ctx); err != nil {
		return err
	}
	if err := o.DeleteClaim(ctx); err != nil {
		return err
	}
	return o.DeleteConnection(ctx)
}
