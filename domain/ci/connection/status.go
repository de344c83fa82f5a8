package connection

import (
	"context"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
)

// State is how the import stands. The values are part of the JSON API.
type State string

// The states.
const (
	Running State = "running"
	Waiting State = "waiting" // for a rate limit or an outage to end
	Done    State = "done"    // new runs are still polled for
	Failed  State = "failed"  // until someone applies the problem's fix
)

// Status is what may be shown of an organization's connection. It holds no secret.
type Status struct {
	APIURL     string   // the server's, which is empty if it has none
	PendingApp *AppInfo // created, but not yet installed
	// Stale means that jobs have been reported, and that neither a connection nor a plain webhook is left to report more.
	Stale   bool
	Keyless Keyless

	// The rest is zero unless Connected.
	Connected      bool
	Version        string // changes with the credentials
	Method         Method
	Owner          Account
	App            *AppInfo
	AppDeliveredAt time.Time // to the minute; zero until the App's webhook has delivered
	ConnectedAt    time.Time
	ConnectedBy    string
	Import         Import
}

// Import is how far the reading of jobs has got.
type Import struct {
	State            State
	Message          string // a sentence or two, with any problem and its fix
	RepositoriesDone int    // skipped ones included
	Repositories     int
	Jobs             int64
	Since            time.Time // the start of the imported period
	// ReachedAt is how far back every repository has been read, while the import is under way. All are read side by side, so
	// this moves long before RepositoriesDone does. It is zero at first.
	ReachedAt time.Time
	CheckedAt time.Time // when GitHub was last read; zero before that

	Problem  *Problem  // set while Waiting or Failed
	ResumeAt time.Time // when the next try is, while there is a Problem

	RepositoriesSkipped int
	Skipped             []SkippedRepository // the first few of them, by name
	// Notices are about repositories that are out of sight and optional things that could not be read. They do not stop the import.
	Notices []Problem
}

// SkippedRepository is a repository that could not be read, or not all of it.
type SkippedRepository struct {
	Name    string
	Problem Problem
}

// Status returns the state of the organization's connection.
func (s *Service) Status(ctx context.Context, caller account.Caller) (Status, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) (Status, error) {
		status := Status{APIURL: s.apiURL()}
		pending, found, err := r.PendingApp(ctx)
		if err != nil {
			return Status{}, err
		}
		if found {
			status.PendingApp = &pending.AppInfo
		}

		c, found, err := r.Connection(ctx)
		if err != nil {
			return Status{}, err
		}
		if status.Keyless, err = s.keylessStatus(ctx, r, c); err != nil {
			return Status{}, err
		}
		if !found {
			status.Stale, err = r.HasJobsButNoWebhook(ctx)
			return status, err
		}
		status.Connected = true
		status.Version = c.ID
		status.Method = c.Method()
		status.Owner = c.Owner
		status.ConnectedAt = c.ConnectedAt
		status.ConnectedBy = c.ConnectedBy
		if c.App != nil {
			status.App = &c.App.AppInfo
			if status.AppDeliveredAt, err = r.AppDeliveredAt(ctx, c.App.ID); err != nil {
				return Status{}, err
			}
		}
		status.Import, err = s.importStatus(ctx, r, c)
		return status, err
	})
}
