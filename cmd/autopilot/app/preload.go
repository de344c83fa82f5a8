package app

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// preloadTimeout bounds the delay to a server's start. What is not loaded by then is loaded when it is first needed.
const preloadTimeout = 10 * time.Second

// Preload reads what routing answers from, so that the first calls are as quick as later ones. It must come before any request.
func (a *App) Preload(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, preloadTimeout)
	defer cancel()
	if err := a.preload(limited); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "starting without all that routing needs in memory, so the first calls may be slow", "error", err)
	}
}

func (a *App) preload(ctx context.Context) error {
	orgIDs, err := a.Accounts.Keys.Preload(ctx)
	err = errors.Join(err, a.Enforcer.Preload(ctx))
	for _, orgID := range orgIDs {
		if orgErr := errors.Join(a.Sandboxes.Preload(ctx, orgID), a.CI.Routing.Preload(ctx, orgID)); orgErr != nil {
			return errors.Join(err, orgErr)
		}
	}
	return err
}
