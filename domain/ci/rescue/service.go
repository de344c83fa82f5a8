package rescue

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/routing"
)

// Service rescues runs, and tells what it has done.
type Service struct {
	store       Store
	routing     *routing.Service
	connections *connection.Service
	now         domain.Clock

	github  GitHub // nil until UseGitHub
	alerts  alert.Raiser
	wording Wording
}

// NewService returns a Service over store. It needs AlertWith before its tasks run.
func NewService(store Store, routing *routing.Service, connections *connection.Service, now domain.Clock) *Service {
	return &Service{store: store, routing: routing, connections: connections, now: storage.Clock(now)}
}

// UseGitHub sets the GitHub that this server talks to. Call it before serving.
func (s *Service) UseGitHub(github GitHub) {
	s.github = github
}

// AlertWith says where alerts go, and how they are worded.
func (s *Service) AlertWith(alerts alert.Raiser, wording Wording) {
	s.alerts = alerts
	s.wording = wording
}

// OfDecisions returns the rescues of the runs that some decisions were made for.
func (s *Service) OfDecisions(ctx context.Context, caller account.Caller, decisions ...routing.Decision) (Rescues, error) {
	runIDs := domain.Map(decisions, func(d routing.Decision) string { return d.RunID })
	return storage.Read(ctx, s.store, caller, func(r Reader) (Rescues, error) { return r.RescuesOfRuns(ctx, runIDs) })
}

// MissingAccess returns NoConnection or NoWriteAccess if the organization's runs could not be rescued, and otherwise "".
// GitHub does not say what a token may write, so that is known only once a rescue has tried.
func (s *Service) MissingAccess(ctx context.Context, caller account.Caller) (Cause, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return "", err
	}
	c, found, err := s.connections.Credentials(ctx, caller.Org.ID)
	switch {
	case err != nil:
		return "", err
	case !found:
		return NoConnection, nil
	case c.App != nil && c.App.Access != connection.WriteAccess:
		return NoWriteAccess, nil
	}

	denied, err := storage.Read(ctx, s.store, caller, func(r Reader) (bool, error) { return r.WasDeniedWrite(ctx, c.ConnectedAt) })
	if denied {
		return NoWriteAccess, err
	}
	return "", err
}
