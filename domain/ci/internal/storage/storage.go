// Package storage holds the conventions that all CI services follow when they use a store.
package storage

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// MaxNameBytes is the longest name of a repository, workflow or job that is stored.
const MaxNameBytes = 256

// Viewer is a store that gives a consistent snapshot of one organization, through a reader of type R.
type Viewer[R any] interface {
	View(ctx context.Context, orgID string, read func(R) error) error
}

// Read checks that the caller may read, and then runs read on a snapshot of the caller's organization.
func Read[R, T any](ctx context.Context, store Viewer[R], caller account.Caller, read func(R) (T, error)) (result T, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return result, err
	}

	err = store.View(ctx, caller.Org.ID, func(r R) (err error) {
		result, err = read(r)
		return err
	})
	return result, err
}

// Timestamp returns a time as it will come back from a store, so that the two compare equal.
func Timestamp(t time.Time) time.Time {
	return t.UTC().Truncate(time.Millisecond)
}

// Clock returns a clock whose every reading is a Timestamp.
func Clock(now domain.Clock) domain.Clock {
	return func() time.Time { return Timestamp(now()) }
}

// Auditor is a transaction that can add to the audit log.
type Auditor interface {
	Audit(ctx context.Context, changes []audit.Change) error
}

// Audit logs each field that differs between before and after.
func Audit(ctx context.Context, tx Auditor, edit audit.Edit, before, after any) error {
	changes, err := edit.Diff(before, after)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, changes)
}
