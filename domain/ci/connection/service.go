package connection

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/task"
)

// SyncTask reads an organization's jobs from GitHub. It stays in the queue for as long as the organization is connected.
const SyncTask task.Kind = "ci.github_sync"

// ImportPeriod is how far back the import goes, which is how long GitHub keeps runs by default.
const ImportPeriod = 90 * 24 * time.Hour

// AuditSubject is the subject of the connection's changes in the audit log.
const AuditSubject = "GitHub connection"

var (
	errNotConnected = domain.Errorf(domain.CodeNotFound, "GitHub is not connected. Connect it under CI › Setup.")
	errNoGitHub     = domain.Errorf(domain.CodeConflict, "This server cannot connect to GitHub. Use one that was started with autopilot serve.")
)

// Service manages organizations' connections.
type Service struct {
	store   Store
	routing *routing.Service
	runners *runners.Service
	github  GitHub // nil until UseGitHub
	keyless bool   // false until EnableKeyless
	now     domain.Clock
}

// NewService returns a Service over store. It can reach no GitHub until UseGitHub gives it one.
func NewService(store Store, routing *routing.Service, runners *runners.Service, now domain.Clock) *Service {
	return &Service{store: store, routing: routing, runners: runners, now: storage.Clock(now)}
}

// UseGitHub sets the GitHub that this server talks to. Call it before serving.
func (s *Service) UseGitHub(github GitHub) {
	s.github = github
}

func (s *Service) apiURL() string {
	if s.github == nil {
		return ""
	}
	return s.github.APIURL()
}

// ConnectToken checks a token with GitHub, and then replaces any connection with it and starts the import.
// It refuses a token that proves control of an owner which another organization holds.
func (s *Service) ConnectToken(ctx context.Context, caller account.Caller, in TokenInput) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	var problems domain.FieldErrors
	login := ParseOwner(in.Owner, &problems)
	token := parseToken(in.Token, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	if s.github == nil {
		return errNoGitHub
	}

	owner, err := s.github.VerifyToken(ctx, login, token)
	if err != nil {
		return tokenError(err)
	}
	c := Connection{OrgID: caller.Org.ID, APIURL: s.apiURL(), Owner: owner, Token: token}
	if err := s.checkReplacement(ctx, caller.Org.ID, c); err != nil {
		return tokenError(err)
	}
	proof, err := s.github.Open(c).Proof(ctx)
	if err != nil {
		return tokenError(err)
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error { return s.connect(ctx, tx, caller, c, proof) })
}

const repositoriesTried = 3

// checkReplacement refuses a token that cannot read the runs of any of a few private repositories which the present connection
// reads. Otherwise a slip would stop the figures, and an App cannot be brought back.
func (s *Service) checkReplacement(ctx context.Context, orgID string, replacement Connection) error {
	var readable []TrackedRepository
	err := s.store.View(ctx, orgID, func(r Reader) error {
		c, found, err := r.Connection(ctx)
		if err != nil || !found || c.APIURL != replacement.APIURL || c.Owner.ID != replacement.Owner.ID {
			return err
		}
		readable, err = r.TrackedRepositories(ctx)
		return err
	})
	if err != nil {
		return err
	}

	readable = slices.DeleteFunc(readable, func(r TrackedRepository) bool { return !r.Private || r.Gone || r.Problem != nil })
	source := s.github.Open(replacement)
	for _, repository := range readable[:min(len(readable), repositoriesTried)] {
		_, err = source.LatestRuns(ctx, repository.Repository, "")
		if problem, ok := asProblem(err); !ok || problem.Kind != MissingPermission {
			return nil
		}
	}
	return err
}

// tokenError blames a refusal on the field that caused it.
func tokenError(err error) error {
	problem, ok := asProblem(err)
	switch {
	case !ok:
		return err
	case problem.IsTemporary():
		return domain.Errorf(domain.CodeUnavailable, "%s The token could not be checked, so nothing was changed. Try again later.", problem.Message)
	case problem.Kind == NotFound:
		return domain.Invalid("owner", "is not an account that this token can see on GitHub; check its spelling")
	case problem.Kind == TokenRefused, problem.Kind == TokenExpired:
		return domain.Invalid("token", "was refused by GitHub; check that it is complete, and has not expired or been revoked")
	default:
		return domain.Invalid("token", "was refused. %v", problem)
	}
}

// connect saves a connection that GitHub has accepted, and starts its import. Of c, it needs the Owner, and the Token or the App.
// New credentials for the same owner carry on from where the old ones had got.
func (s *Service) connect(ctx context.Context, tx Tx, caller account.Caller, c Connection, proof Proof) error {
	before, existed, err := tx.Connection(ctx)
	if err != nil {
		return err
	}

	c.OrgID = caller.Org.ID
	c.ID = rand.Text()
	c.APIURL = s.apiURL()
	c.ConnectedAt = s.now()
	c.ConnectedBy = caller.Name()
	if existed && before.APIURL == c.APIURL && before.Owner.ID == c.Owner.ID {
		c.Progress = before.Progress.restarted()
		err = tx.RetrySkipped(ctx)
	} else {
		c.Progress = Progress{Since: c.ConnectedAt.Add(-ImportPeriod)}
		err = tx.ForgetImport(ctx)
	}
	if err != nil {
		return err
	}

	c.Progress.Proof = proof
	c.Progress.ProofDueAt = c.ConnectedAt.Add(proofInterval)
	if err := s.claimOwner(ctx, tx, c); err != nil {
		return err
	}
	if err := tx.SaveConnection(ctx, c); err != nil {
		return err
	}
	if err := tx.EnqueueSync(ctx); err != nil {
		return err
	}

	after := c.auditView()
	if c.Token != "" && c.Token != before.Token {
		after["token"] = "a new one"
	}
	return s.audit(ctx, tx, caller, before.auditView(), after)
}

// restarted returns the progress with its problems forgotten, and with everything that depends on access due again.
func (p Progress) restarted() Progress {
	return Progress{Since: p.Since, Jobs: p.Jobs, Repositories: p.Repositories, CheckedAt: p.CheckedAt}
}

// retried returns the progress with the list of repositories and the proof due, and whatever had a problem. A rate limit stays,
// since GitHub may ban a client that calls during one.
func (p Progress) retried() Progress {
	next := p.restarted()
	next.Proof = p.Proof
	next.TokenExpiresAt = p.TokenExpiresAt
	if !p.RunnersDenied {
		next.RunnersDueAt = p.RunnersDueAt
	}
	if p.isRateLimited() {
		next.Problem = p.Problem
		next.ResumeAt = p.ResumeAt
		next.Failures = p.Failures
	}
	return next
}

func (p Progress) isRateLimited() bool {
	return p.Problem != nil && p.Problem.Kind == RateLimited
}

// Disconnect forgets the credentials and any App that is waiting to be installed, and gives up the owner. Imported jobs stay.
func (s *Service) Disconnect(ctx context.Context, caller account.Caller) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		before, _, err := tx.Connection(ctx)
		if err != nil {
			return err
		}
		if err := s.discardPendingApp(ctx, tx, caller); err != nil {
			return err
		}
		if err := tx.ForgetImport(ctx); err != nil {
			return err
		}
		if err := tx.DeleteClaim(ctx); err != nil {
			return err
		}
		if err := tx.DeleteConnection(ctx); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, before.auditView(), nil)
	})
}

// Retry asks GitHub again for its repositories and for whatever could not be read, as soon as any rate limit allows.
func (s *Service) Retry(ctx context.Context, caller account.Caller) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error { return s.retry(ctx, tx) })
}

func (s *Service) retry(ctx context.Context, tx Tx) error {
	c, found, err := tx.Connection(ctx)
	if err != nil {
		return err
	}
	if !found {
		return errNotConnected
	}

	c.Progress = c.Progress.retried()
	if err := tx.SaveConnection(ctx, c); err != nil {
		return err
	}
	if err := tx.RetrySkipped(ctx); err != nil {
		return err
	}
	return tx.EnqueueSync(ctx)
}

// auditView returns the fields that the audit log shows. The zero Connection has none.
func (c Connection) auditView() map[string]string {
	if c.ID == "" {
		return nil
	}
	view := map[string]string{"owner": c.Owner.Login, "method": string(c.Method()), "api_url": c.APIURL}
	if c.App != nil {
		view["app"] = c.App.Slug
		view["access"] = string(c.App.Access)
	}
	return view
}

func (s *Service) audit(ctx context.Context, tx Tx, caller account.Caller, before, after any) error {
	return storage.Audit(ctx, tx, audit.Edit{Caller: caller, Area: audit.CI, At: s.now(), Subject: AuditSubject}, before, after)
}
