package repositories

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/ci/internal/storage"
)

// renamer changes which repository has which name, and moves their data to match.
type renamer struct {
	tx  Tx
	now time.Time
	// renamedAt is the time after which an event can bring a former name back.
	renamedAt time.Time
}

// takeName stores a repository under a name that it did not have. For a new repository, before is the zero value.
func (r renamer) takeName(ctx context.Context, before, after Repository) error {
	holders, err := r.tx.RepositoriesNamed(ctx, after.Name)
	if err != nil {
		return err
	}

	for _, holder := range holders {
		switch {
		case !holder.mayBeOn(after.Host):
			// Repositories on different hosts share a name.
		case holder.ID == 0:
			// This is the same repository, which was known only by name.
			after.Host = cmp.Or(after.Host, holder.Host)
			after.Private = cmp.Or(after.Private, holder.Private)
			err = r.tx.DeleteRepository(ctx, holder)
		default:
			err = r.park(ctx, holder)
		}
		if err != nil {
			return err
		}
	}

	if before.Name == "" {
		return r.tx.SaveRepository(ctx, before, after)
	}
	return r.rename(ctx, before, after)
}

// park moves a repository out of a name that another has taken. It was deleted, or renamed to a name that we have not seen yet.
// Its settings also stay under the name, since an admin who limited that name would not expect the limit to lapse.
func (r renamer) park(ctx context.Context, repository Repository) error {
	parked := repository
	parked.Name = parkedName(repository)
	if err := r.takeName(ctx, repository, parked); err != nil {
		return err
	}
	return r.tx.CopyRepositorySettings(ctx, parked.Name, repository.Name)
}

// parkedName returns a name such as acme/api.former-1234, which can be typed wherever a repository's name can.
func parkedName(repository Repository) string {
	suffix := fmt.Sprintf(".former-%d", repository.ID)
	return domain.Truncate(repository.Name, storage.MaxNameBytes-len(suffix)) + suffix
}

func (r renamer) rename(ctx context.Context, before, after Repository) error {
	if err := r.tx.SaveRepository(ctx, before, after); err != nil {
		return err
	}
	if err := r.tx.SaveFormerName(ctx, FormerName{Name: before.Name, Repository: after, RenamedAt: r.renamedAt}); err != nil {
		return err
	}
	if err := r.moveData(ctx, before, after); err != nil {
		return err
	}

	return r.tx.Audit(ctx, []audit.Change{{
		OrgID:   r.tx.OrgID(),
		Area:    audit.CI,
		At:      r.now,
		By:      audit.System,
		Subject: after.Name,
		Field:   "name",
		From:    strconv.Quote(before.Name),
		To:      strconv.Quote(after.Name),
	}})
}

// moveData moves a renamed repository's data. If it shared its name with one on another host, their jobs cannot be told apart,
// so those stay and it takes only a copy of the settings.
func (r renamer) moveData(ctx context.Context, before, after Repository) error {
	sharers, err := r.tx.RepositoriesNamed(ctx, before.Name)
	if err != nil {
		return err
	}
	if len(sharers) > 0 {
		return r.tx.CopyRepositorySettings(ctx, before.Name, after.Name)
	}
	return r.tx.MoveRepositoryData(ctx, before.Name, after.Name)
}
