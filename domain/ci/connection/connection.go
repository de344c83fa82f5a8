// Package connection links an organization to its account on GitHub, by a token or an App, and reads its jobs from there.
//
// One task for each organization, Sync, does all of the reading. It lists repositories, notes their runs, and fetches the
// jobs of each run that is new or has changed, newest first. The first import, polling, and filling the gaps that missed
// deliveries leave are all that same work. Jobs enter through package routing, as deliveries do, so each counts once.
//
// A connection may also prove that the organization controls the account. One organization then holds that owner, and package
// keyless routes the owner's workflows there.
package connection

import (
	"log/slog"
	"time"
)

// Secret is a credential. It prints as a placeholder, so that it cannot reach a log or an error by accident.
type Secret string

const redacted = "[secret]"

func (Secret) String() string       { return redacted }
func (Secret) GoString() string     { return redacted }
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// Account is an organization or a personal account on GitHub.
type Account struct {
	ID           int64  `json:"id"`
	Login        string `json:"login"`
	Organization bool   `json:"organization"`
}

// Access is what an App asked to be allowed. The values are stored.
type Access string

// The kinds of access.
const (
	ReadAccess  Access = "read"
	WriteAccess Access = "write"
)

// AppInfo is what may be shown of a GitHub App.
type AppInfo struct {
	ID             int64   `json:"id"`
	Slug           string  `json:"slug"`
	HTMLURL        string  `json:"html_url"`
	Owner          Account `json:"owner"`
	Access         Access  `json:"access"`
	Webhook        bool    `json:"webhook"`         // false if GitHub could not reach the server when it was created
	InstallationID int64   `json:"installation_id"` // 0 until it is installed
}

// App is a GitHub App with its credentials. It is stored as this JSON, and must never be shown.
type App struct {
	AppInfo
	PrivateKey    Secret `json:"private_key"` // PEM
	WebhookSecret Secret `json:"webhook_secret"`
}

// PendingApp is an App that has been created but not yet installed. Until it is, any earlier connection stays in use.
type PendingApp struct {
	App
	APIURL    string `json:"api_url"` // the only address that its key may be used with
	CreatedBy string `json:"created_by"`
}

// Method is how a connection authenticates.
type Method string

// The methods.
const (
	ByToken Method = "token"
	ByApp   Method = "app"
)

// Connection is an organization's access to one account on GitHub. It has either a Token or an App, and must never be shown.
type Connection struct {
	OrgID string
	// ID changes whenever the credentials do, so that work begun with the old ones is not saved.
	ID          string
	APIURL      string // the only address that the credentials may be sent to
	Owner       Account
	Token       Secret
	App         *App // always installed
	ConnectedAt time.Time
	ConnectedBy string
	Progress    Progress
}

// Method returns how the connection authenticates.
func (c Connection) Method() Method {
	if c.App != nil {
		return ByApp
	}
	return ByToken
}

// identifiedAs returns the connection with the owner's present login and, if it is by an App, the present installation.
func (c Connection) identifiedAs(login string, installationID int64) Connection {
	c.Owner.Login = login
	if c.App != nil {
		c.App = new(*c.App)
		c.App.Owner.Login = login
		c.App.InstallationID = installationID
	}
	return c
}

// Progress is the part of a connection that Sync writes. It is stored as this JSON.
type Progress struct {
	Since        time.Time `json:"since"` // runs created earlier are not imported
	Jobs         int64     `json:"jobs"`
	Repositories int       `json:"repositories"`

	RepositoriesListedAt time.Time `json:"repositories_listed_at,omitzero"`
	RunnersDueAt         time.Time `json:"runners_due_at,omitzero"`
	TokenExpiresAt       time.Time `json:"token_expires_at,omitzero"`
	CheckedAt            time.Time `json:"checked_at,omitzero"`

	// Problem stops all work until ResumeAt. Failures counts the steps in a row that it has ended.
	Problem  *Problem  `json:"problem,omitempty"`
	ResumeAt time.Time `json:"resume_at,omitzero"`
	Failures int       `json:"failures,omitempty"`
	// FailedRuns counts the different runs that GitHub has failed to give since it last gave one.
	FailedRuns int `json:"failed_runs,omitempty"`

	// Proof is what GitHub last showed of the credentials' hold on the owner.
	Proof      Proof     `json:"proof,omitempty"`
	ProofDueAt time.Time `json:"proof_due_at,omitzero"`

	// Hidden is why the last listing may have lacked repositories, or empty if nothing suggests that it did.
	Hidden ProblemKind `json:"hidden,omitempty"`

	RunnersDenied       bool `json:"runners_denied,omitempty"`
	WorkflowFilesDenied bool `json:"workflow_files_denied,omitempty"`
}
