package connection

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
)

var errNoApp = domain.Errorf(domain.CodeConflict, "No GitHub App is waiting to be installed. Create one under CI › Setup.")

// CheckInstallation asks GitHub whether the App that is waiting has been installed, and connects it if so. With none waiting, it
// asks about the connected App, and has the import look again at what it may read.
//
// It takes no installation's id, because the one that GitHub puts in the browser's address can be forged.
func (s *Service) CheckInstallation(ctx context.Context, caller account.Caller) (installed bool, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return false, err
	}
	apps, err := storage.Read(ctx, s.store, caller, func(r Reader) ([]PendingApp, error) { return readApps(ctx, r) })
	if err != nil {
		return false, err
	}
	if len(apps) == 0 {
		return false, errNoApp
	}
	return s.followInstallation(ctx, caller, apps[0])
}

// readApps returns the App that is waiting to be installed and then the connected one, leaving out either if there is none.
func readApps(ctx context.Context, r Reader) (apps []PendingApp, err error) {
	pending, found, err := r.PendingApp(ctx)
	if err != nil {
		return nil, err
	}
	if found {
		apps = append(apps, pending)
	}

	c, _, err := r.Connection(ctx)
	if c.App != nil {
		apps = append(apps, PendingApp{App: *c.App, APIURL: c.APIURL})
	}
	return apps, err
}

func (s *Service) followInstallation(ctx context.Context, caller account.Caller, app PendingApp) (installed bool, err error) {
	if app.APIURL != s.apiURL() {
		return false, domain.Errorf(domain.CodeConflict, "The App was created on %s, which this server no longer uses. Create another.", app.APIURL)
	}
	installation, installed, err := s.github.FindInstallation(ctx, app.App)
	if err != nil || !installed {
		return false, installationError(err)
	}
	app.InstallationID = installation.ID
	app.Owner.Login = installation.Login

	err = s.store.Update(ctx, caller.Org.ID, func(tx Tx) error { return s.connectApp(ctx, tx, caller, app.App) })
	return err == nil, err
}

// connectApp reads the organization's Apps again, because they may have changed while GitHub was asked. Above all, the browser's
// return and the delivery about the installation come together.
func (s *Service) connectApp(ctx context.Context, tx Tx, caller account.Caller, app App) error {
	pending, isPending, err := tx.PendingApp(ctx)
	if err != nil {
		return err
	}
	c, _, err := tx.Connection(ctx)
	if err != nil {
		return err
	}

	switch {
	case isPending && pending.ID == app.ID:
		if err := tx.DeletePendingApp(ctx); err != nil {
			return err
		}
		return s.connect(ctx, tx, caller, Connection{Owner: app.Owner, App: &app}, Proved)
	case c.App != nil && c.App.ID == app.ID:
		if err := tx.SaveConnection(ctx, c.identifiedAs(app.Owner.Login, app.InstallationID)); err != nil {
			return err
		}
		return s.retry(ctx, tx)
	default:
		return errNoApp
	}
}

func installationError(err error) error {
	problem, ok := asProblem(err)
	switch {
	case !ok:
		return err
	case problem.IsTemporary():
		return domain.Errorf(domain.CodeUnavailable, "%s The installation could not be checked. Try again later.", problem.Message)
	default:
		return domain.Errorf(domain.CodeConflict, "%v", problem)
	}
}
