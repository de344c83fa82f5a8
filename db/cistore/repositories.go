package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/repositories"
)

type repositoryRow struct {
	OrgID            string        `db:"org_id"`
	Name             string        `db:"name"`
	Host             string        `db:"host"`
	GitHubID         int64         `db:"github_id"`
	EnterpriseServer *bool         `db:"enterprise_server"` // follows from Host, and is stored so that it can be indexed
	Private          *bool         `db:"private"`
	VisibilityAt     db.UnixMillis `db:"visibility_at"`
}

type formerNameRow struct {
	OrgID     string        `db:"org_id"`
	Name      string        `db:"name"`
	Host      string        `db:"host"`
	GitHubID  int64         `db:"github_id"`
	RenamedAt db.UnixMillis `db:"renamed_at"`
}

// renamedRepositoryRow is a repository, joined to one of its former names.
type renamedRepositoryRow struct {
	repositoryRow
	RenamedAt db.UnixMillis `db:"renamed_at"`
}

var (
	repositoryTable    = db.NewTable[repositoryRow]("ci_repositories")
	formerNameTable    = db.NewTable[formerNameRow]("ci_former_names", "org_id", "name", "host", "github_id")
	selectRepositories = `SELECT ` + repositoryTable.Columns() + ` FROM ci_repositories `
)

func newRepositoryRow(orgID string, r repositories.Repository) repositoryRow {
	row := repositoryRow{
		OrgID:        orgID,
		Name:         r.Name,
		Host:         r.Host,
		GitHubID:     r.ID,
		Private:      r.Private,
		VisibilityAt: db.UnixMillis(r.VisibilityAt),
	}
	if r.Host != "" {
		row.EnterpriseServer = new(repositories.IsEnterpriseServer(r.Host))
	}
	return row
}

func (row repositoryRow) toRepository() repositories.Repository {
	return repositories.Repository{
		Name:         row.Name,
		ID:           row.GitHubID,
		Host:         row.Host,
		Private:      row.Private,
		VisibilityAt: row.VisibilityAt.Time(),
	}
}

func (o orgTx) OrgID() string {
	return o.orgID
}

func (o orgTx) RepositoriesNamed(ctx context.Context, name string) ([]repositories.Repository, error) {
	rows, err := db.Select[repositoryRow](ctx, o.tx, "find repositories by name",
		selectRepositories+`WHERE org_id = ? AND name = ? ORDER BY host`, o.orgID, name)
	return domain.Map(rows, repositoryRow.toRepository), err
}

func (o orgTx) RepositoriesWithID(ctx context.Context, id int64) ([]repositories.Repository, error) {
	rows, err := db.Select[repositoryRow](ctx, o.tx, "find repositories by id",
		selectRepositories+o.tx.IndexedBy("ci_repositories_by_id")+`WHERE org_id = ? AND github_id = ? ORDER BY host`, o.orgID, id)
	return domain.Map(rows, repositoryRow.toRepository), err
}

func (o orgTx) FormerNames(ctx context.Context, name string) ([]repositories.FormerName, error) {
	// CROSS JOIN makes SQLite start from the name, and not from all of the organization's repositories.
	rows, err := db.Select[renamedRepositoryRow](ctx, o.tx, "find repositories by a former name", `
		SELECT r.*, f.renamed_at FROM ci_former_names f
		CROSS JOIN ci_repositories r
		WHERE f.org_id = ? AND f.name = ? AND r.org_id = f.org_id AND r.github_id = f.github_id AND r.host = f.host
		ORDER BY f.renamed_at DESC, f.host, f.github_id DESC`, o.orgID, name)
	return domain.Map(rows, func(row renamedRepositoryRow) repositories.FormerName {
		return repositories.FormerName{Name: name, Repository: row.toRepository(), RenamedAt: row.RenamedAt.Time()}
	}), err
}

func (o orgTx) SaveRepository(ctx context.Context, before, after repositories.Repository) error {
	if err := o.DeleteRepository(ctx, before); err != nil {
		return err
	}
	if before.ID != 0 && before.Host != after.Host {
		err := db.Exec(ctx, o.tx, "set the host of a repository's former names",
			`UPDATE ci_former_names SET host = ? WHERE org_id = ? AND host = ? AND github_id = ?`, after.Host, o.orgID, before.Host, before.ID)
		if err != nil {
			return err
		}
	}
	return repositoryTable.Insert(ctx, o.tx, newRepositoryRow(o.orgID, after))
}

func (o orgTx) DeleteRepository(ctx context.Context, repository repositories.Repository) error {
	return db.Exec(ctx, o.tx, "delete a repository",
		`DELETE FROM ci_repositories WHERE org_id = ? AND name = ? AND host = ?`, o.orgID, repository.Name, repository.Host)
}

func (o orgTx) SaveFormerName(ctx context.Context, former repositories.FormerName) error {
	return formerNameTable.Upsert(ctx, o.tx, formerNameRow{
		OrgID:     o.orgID,
		Name:      former.Name,
		Host:      former.Repository.Host,
		GitHubID:  former.Repository.ID,
		RenamedAt: db.UnixMillis(former.RenamedAt),
	})
}

func (o orgTx) OnlyEnterpriseServer(ctx context.Context) (bool, error) {
	// False sorts first, so the first row is true only if all are.
	only, _, err := db.Find[bool](ctx, o.tx, "check where repositories are hosted", `
		SELECT enterprise_server FROM ci_repositories
		WHERE org_id = ? AND enterprise_server IS NOT NULL ORDER BY enterprise_server LIMIT 1`, o.orgID)
	return only, err
}
