package connection

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/internal/storage"
)

// AppAuditSubject is the subject under which the audit log notes that an App was created or discarded.
const AppAuditSubject = "New GitHub App"

const (
	// appRequestLifetime is as long as GitHub allows for creating an App from a manifest.
	appRequestLifetime = time.Hour
	conversionTimeout  = 30 * time.Second
)

var errUnknownAppRequest = domain.Errorf(domain.CodeInvalid,
	"Nothing was connected: this return from GitHub is over an hour old, was already used, or was started by someone else. "+
		"Start again under CI › Setup. If GitHub created an App that is not shown there, delete it in GitHub's settings.")

// GitHubApps is the part of GitHub's API that creates and finds Apps.
type GitHubApps interface {
	// ConvertManifest exchanges the code that GitHub gave the browser for the new App and its credentials. It works once.
	ConvertManifest(ctx context.Context, code Secret) (App, error)
	// FindInstallation asks, as the App, for its installation on the account that owns it.
	FindInstallation(ctx context.Context, app App) (installation Installation, found bool, err error)
}

// Installation is an App's installation on the account that owns it.
type Installation struct {
	ID    int64
	Login string // the account's present one
}

// AppReader reads what an organization keeps about Apps, besides their credentials.
type AppReader interface {
	AppRequest(ctx context.Context, stateHash string) (request AppRequest, found bool, err error)
	// AppDeliveredAt is zero if the App has not delivered.
	AppDeliveredAt(ctx context.Context, appID int64) (time.Time, error)
}

// AppWriter changes what AppReader reads.
type AppWriter interface {
	SaveAppRequest(ctx context.Context, request AppRequest) error
	DeleteAppRequest(ctx context.Context, stateHash string) error
	DeleteExpiredAppRequests(ctx context.Context, now time.Time) error
	SaveAppDelivery(ctx context.Context, appID int64, at time.Time) error
}

// AppInput is a request to create an App.
type AppInput struct {
	Owner   string // an organization on GitHub as it was typed, or empty for the admin's personal account
	Access  Access
	Webhook bool // whether GitHub can reach this server
}

// AppPlan is the App that an admin is sent to GitHub to create.
type AppPlan struct {
	AppInput        // with the Owner's name cleaned up
	State    string // which GitHub hands back, and FinishApp takes
}

// AppRequest is a stored AppPlan. Only the admin who made it can finish it.
type AppRequest struct {
	StateHash string
	UserID    string
	Access    Access
	Webhook   bool
	ExpiresAt time.Time
}

func hashState(state string) string {
	sum := sha256.Sum256([]byte(state))
	return hex.EncodeToString(sum[:])
}

// BeginApp notes that an admin is about to create an App on GitHub. Each call has a state of its own, so two tabs do not interfere.
func (s *Service) BeginApp(ctx context.Context, caller account.Caller, in AppInput) (AppPlan, error) {
	if err := caller.RequireAdmin(); err != nil {
		return AppPlan{}, err
	}
	var problems domain.FieldErrors
	if in.Owner = strings.TrimSpace(in.Owner); in.Owner != "" {
		in.Owner = ParseOwner(in.Owner, &problems)
	}
	if in.Access != ReadAccess && in.Access != WriteAccess {
		problems.Add("access", "must be %s or %s", ReadAccess, WriteAccess)
	}
	if err := problems.Err(); err != nil {
		return AppPlan{}, err
	}
	if s.github == nil {
		return AppPlan{}, errNoGitHub
	}

	plan := AppPlan{AppInput: in, State: rand.Text()}
	return plan, s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		now := s.now()
		if err := tx.DeleteExpiredAppRequests(ctx, now); err != nil {
			return err
		}
		return tx.SaveAppRequest(ctx, AppRequest{
			StateHash: hashState(plan.State),
			UserID:    caller.User.ID,
			Access:    in.Access,
			Webhook:   in.Webhook,
			ExpiresAt: now.Add(appRequestLifetime),
		})
	})
}

// FinishApp fetches the credentials of the App that GitHub has created, and keeps it until it is installed. It takes the place of
// any other App that was waiting. The state is used up only by a success, so that a failure can be tried again.
func (s *Service) FinishApp(ctx context.Context, caller account.Caller, state string, code Secret) (AppInfo, error) {
	if err := caller.RequireAdmin(); err != nil {
		return AppInfo{}, err
	}
	request, err := storage.Read(ctx, s.store, caller, func(r Reader) (AppRequest, error) { return s.appRequest(ctx, r, caller, state) })
	if err != nil {
		return AppInfo{}, err
	}
	if s.github == nil {
		return AppInfo{}, errNoGitHub
	}

	// GitHub gives the key out only once, so a browser that leaves must not keep it from being saved.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), conversionTimeout)
	defer cancel()
	app, err := s.github.ConvertManifest(ctx, code)
	if err != nil {
		return AppInfo{}, conversionError(err)
	}
	app.Access = request.Access
	app.Webhook = request.Webhook

	return app.AppInfo, s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		if _, err := s.appRequest(ctx, tx, caller, state); err != nil {
			return err
		}
		if err := tx.DeleteAppRequest(ctx, request.StateHash); err != nil {
			return err
		}
		if err := s.discardPendingApp(ctx, tx, caller); err != nil {
			return err
		}
		if err := tx.SavePendingApp(ctx, PendingApp{App: app, APIURL: s.apiURL(), CreatedBy: caller.User.Email}); err != nil {
			return err
		}
		return s.auditApp(ctx, tx, caller, nil, app.auditView())
	})
}

func (s *Service) appRequest(ctx context.Context, r Reader, caller account.Caller, state string) (AppRequest, error) {
	request, found, err := r.AppRequest(ctx, hashState(state))
	if err != nil {
		return AppRequest{}, err
	}
	if !found || request.UserID != caller.User.ID || !s.now().Before(request.ExpiresAt) {
		return AppRequest{}, errUnknownAppRequest
	}
	return request, nil
}

func conversionError(err error) error {
	problem, ok := asProblem(err)
	switch {
	case !ok:
		return err
	case problem.IsTemporary():
		return domain.Errorf(domain.CodeUnavailable, "%s Reload this page within the hour to finish creating the App.", problem.Message)
	default:
		return domain.Errorf(domain.CodeInvalid,
			"Nothing was connected: GitHub does not know the code in this address, which works once and for an hour. Start again under CI › Setup.")
	}
}

// DiscardPendingApp forgets the App that is waiting to be installed, and leaves any connection as it is.
func (s *Service) DiscardPendingApp(ctx context.Context, caller account.Caller) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error { return s.discardPendingApp(ctx, tx, caller) })
}

func (s *Service) discardPendingApp(ctx context.Context, tx Tx, caller account.Caller) error {
	pending, found, err := tx.PendingApp(ctx)
	if err != nil || !found {
		return err
	}
	if err := tx.DeletePendingApp(ctx); err != nil {
		return err
	}
	return s.auditApp(ctx, tx, caller, pending.auditView(), nil)
}

func (a AppInfo) auditView() map[string]string {
	return map[string]string{"app": a.Slug, "owner": a.Owner.Login, "access": string(a.Access)}
}

func (s *Service) auditApp(ctx context.Context, tx Tx, caller account.Caller, before, after any) error {
	return storage.Audit(ctx, tx, audit.Edit{Caller: caller, Area: audit.CI, At: s.now(), Subject: AppAuditSubject}, before, after)
}
