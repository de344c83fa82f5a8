package account

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// bySSO is the author, in the audit log, of what follows from the identity provider's word.
const bySSO = "Single sign-on"

// editor is what every use case of accounts reads and writes through.
type editor struct {
	store Store
	now   domain.Clock
	// forgetKeys makes a change to an organization or its keys take effect at once on this server.
	forgetKeys func(orgID string)
}

// edit is one transaction and its author. Its methods make a change together with its entry in the audit log.
type edit struct {
	Tx
	by string
	at time.Time
	// staleKeys holds the organizations whose keys' callers the edit has changed.
	staleKeys map[string]bool
}

func (w *editor) write(ctx context.Context, by string, change func(edit) error) error {
	staleKeys := map[string]bool{}
	err := w.store.Write(ctx, func(tx Tx) error {
		return change(edit{Tx: tx, by: by, at: w.now(), staleKeys: staleKeys})
	})
	for orgID := range staleKeys {
		w.forgetKeys(orgID)
	}
	return err
}

// as returns the same transaction with another author.
func (e edit) as(by string) edit {
	e.by = by
	return e
}

// record logs how the JSON fields of before and after differ. Either may be nil.
func (e edit) record(ctx context.Context, orgID string, area audit.Area, subject string, before, after any) error {
	changes, err := audit.Edit{Caller: author{orgID: orgID, name: e.by}, Area: area, At: e.at, Subject: subject}.Diff(before, after)
	if err != nil {
		return err
	}
	return e.Audit(ctx, changes)
}

// author is an audit.Actor who need not be a Caller, such as someone who is still signing in.
type author struct {
	orgID, name string
}

func (a author) OrgID() string { return a.orgID }
func (a author) Name() string  { return a.name }
