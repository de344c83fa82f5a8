package cistore

import (
	"cmp"
	"context"

	"autopilot/db"
	"autopilot/db/queue"
	"autopilot/domain/ci/connection"
	"autopilot/domain/task"
)

type connectionStore struct{ store }

func (s connectionStore) View(ctx context.Context, orgID string, read func(connection.Reader) error) error {
	return s.view(ctx, orgID, func(o orgTx) error { return read(o) })
}

func (s connectionStore) Update(ctx context.Context, orgID string, change func(connection.Tx) error) error {
	return s.update(ctx, orgID, func(o orgTx) error { return change(o) })
}

type connectionRow struct {
	OrgID       string                       `db:"org_id"`
	ID          string                       `db:"id"`
	APIURL      string                       `db:"api_url"`
	OwnerID     int64                        `db:"owner_id"`
	OwnerLogin  string                       `db:"owner_login"`
	OwnerIsOrg  bool                         `db:"owner_is_org"`
	Token       string                       `db:"token"`
	App         string                       `db:"app"` // JSON
	ConnectedAt db.UnixMillis                `db:"connected_at"`
	ConnectedBy string                       `db:"connected_by"`
	Progress    db.JSON[connection.Progress] `db:"progress"`
}

var connectionTable = db.NewTable[connectionRow]("ci_github_connections", "org_id")

func (o orgTx) Connection(ctx context.Context) (connection.Connection, bool, error) {
	row, found, err := db.Find[connectionRow](ctx, o.tx, "get the GitHub connection",
		`SELECT `+connectionTable.Columns()+` FROM ci_github_connections WHERE org_id = ?`, o.orgID)
	if !found {
		return connection.Connection{}, false, err
	}
	token, tokenErr := db.GitHubToken.Open(o.tx, row.Token, o.orgID)
	app, appErr := openJSON[*connection.App](o, db.GitHubApp, row.App)
	if err := cmp.Or(tokenErr, appErr); err != nil {
		return connection.Connection{}, false, err
	}
	return connection.Connection{
		OrgID:       row.OrgID,
		ID:          row.ID,
		APIURL:      row.APIURL,
		Owner:       connection.Account{ID: row.OwnerID, Login: row.OwnerLogin, Organization: row.OwnerIsOrg},
		Token:       connection.Secret(token),
		App:         app,
		ConnectedAt: row.ConnectedAt.Time(),
		ConnectedBy: row.ConnectedBy,
		Progress:    row.Progress.V,
	}, true, nil
}

func (o orgTx) SaveConnection(ctx context.Context, c connection.Connection) error {
	token, err := db.GitHubToken.Seal(ctx, o.tx, string(c.Token), o.orgID)
	if err != nil {
		return err
	}
	app, err := o.sealJSON(ctx, db.GitHubApp, c.App)
	if err != nil {
		return err
	}
	return connectionTable.Upsert(ctx, o.tx, connectionRow{
		OrgID:       o.orgID,
		ID:          c.ID,
		APIURL:      c.APIURL,
		OwnerID:     c.Owner.ID,
		OwnerLogin:  c.Owner.Login,
		OwnerIsOrg:  c.Owner.Organization,
		Token:       token,
		App:         app,
		ConnectedAt: db.UnixMillis(c.ConnectedAt),
		ConnectedBy: c.ConnectedBy,
		Progress:    db.AsJSON(c.Progress),
	})
}

func (o orgTx) DeleteConnection(ctx context.Context) error {
	return db.Exec(ctx, o.tx, "delete the GitHub connection", `DELETE FROM ci_github_connections WHERE org_id = ?`, o.orgID)
}

func (o orgTx) PendingApp(ctx context.Context) (connection.PendingApp, bool, error) {
	stored, found, err := db.Find[string](ctx, o.tx, "get the pending GitHub App",
		`SELECT app FROM ci_github_pending_apps WHERE org_id = ?`, o.orgID)
	if !found {
		return connection.PendingApp{}, false, err
	}
	app, err := openJSON[connection.PendingApp](o, db.PendingGitHubApp, stored)
	return app, err == nil, err
}

func (o orgTx) SavePendingApp(ctx context.Context, app connection.PendingApp) error {
	sealed, err := o.sealJSON(ctx, db.PendingGitHubApp, app)
	if err != nil {
		return err
	}
	return db.Exec(ctx, o.tx, "save the pending GitHub App",
		`INSERT INTO ci_github_pending_apps (org_id, app) VALUES (?, ?) ON CONFLICT (org_id) DO UPDATE SET app = excluded.app`,
		o.orgID, sealed)
}

func (o orgTx) DeletePendingApp(ctx context.Context) error {
	return db.Exec(ctx, o.tx, "delete the pending GitHub App", `DELETE FROM ci_github_pending_apps WHERE org_id = ?`, o.orgID)
}

func (o orgTx) EnqueueSync(ctx context.Context) error {
	return queue.Enqueue(ctx, o.tx, task.Task{Kind: connection.SyncTask, OrgID: o.orgID})
}

func (o orgTx) ForgetImport(ctx context.Context) error {
	for _, table := range []string{"ci_github_runs", "ci_github_repositories", "ci_workflow_files"} {
		if err := db.Exec(ctx, o.tx, "empty "+table, `DELETE FROM `+table+` WHERE org_id = ?`, o.orgID); err != nil {
			return err
		}
	}
	return nil
}

func (o orgTx) RetrySkipped(ctx context.Context) error {
	err := db.Exec(ctx, o.tx, "retry skipped repositories",
		`UPDATE ci_github_repositories SET poll_at = 0, failures = 0, blocked = FALSE, skipped = FALSE, problem = 'null'
		WHERE org_id = ? AND blocked`, o.orgID)
	if err != nil {
		return err
	}
	err = db.Exec(ctx, o.tx, "retry workflow files", `UPDATE ci_workflow_files SET read_at = 0 WHERE org_id = ? AND denied`, o.orgID)
	if err != nil {
		return err
	}
	return db.Exec(ctx, o.tx, "retry skipped runs",
		`UPDATE ci_github_runs SET due_at = 0, failures = 0, failing_since = NULL, skipped = FALSE
		WHERE org_id = ? AND failures > 0`, o.orgID)
}
