package alert

import (
	"context"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// Destinations lists an organization's destinations, by name.
func (s *Service) Destinations(ctx context.Context, caller account.Caller) ([]Summary, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	all, err := s.store.Destinations(ctx, caller.Org.ID)
	return domain.Map(all, Destination.summary), err
}

// Destination returns the destination with a name. It fails with CodeNotFound if there is none.
func (s *Service) Destination(ctx context.Context, caller account.Caller, name string) (Summary, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Summary{}, err
	}
	all, err := s.store.Destinations(ctx, caller.Org.ID)
	if err != nil {
		return Summary{}, err
	}
	d, found := named(all, name)
	if !found {
		return Summary{}, errNoSuchDestination(name)
	}
	return d.summary(), nil
}

func errNoSuchDestination(name string) error {
	return domain.Errorf(domain.CodeNotFound, "There is no destination named %q.", domain.Truncate(name, maxNameBytes))
}

// Saved is a destination that has just been saved.
type Saved struct {
	Summary
	// Secret is set only if this save made it.
	Secret string
}

// PutDestination adds a destination, or replaces the one with its name. origin is the address at which the caller reached this server.
func (s *Service) PutDestination(ctx context.Context, caller account.Caller, input DestinationInput, origin string) (saved Saved, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return Saved{}, err
	}
	err = s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		all, err := tx.Destinations(ctx)
		if err != nil {
			return err
		}
		old, exists := named(all, input.Name)
		d, err := input.apply(old)
		if err != nil {
			return err
		}
		if !exists && len(all) >= maxDestinations {
			return domain.Invalid("name", "would be one destination too many; an organization can have %d", maxDestinations)
		}

		d.Origin = origin
		saved = Saved{Summary: d.summary()}
		if d.Secret != old.Secret {
			saved.Secret = d.Secret
		}
		// What the old address asked for, and how often it failed, say nothing about the new one.
		if exists && d.URL != old.URL {
			d.PausedUntil = time.Time{}
			if err := tx.RetryNow(ctx, d.ID, s.now()); err != nil {
				return err
			}
		}
		if err := tx.SaveDestination(ctx, d); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, d.Name, old, d)
	})
	return saved, err
}

// DeleteDestination removes a destination, and cancels what has not reached it.
func (s *Service) DeleteDestination(ctx context.Context, caller account.Caller, name string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		old, err := requireNamed(ctx, tx, name)
		if err != nil {
			return err
		}
		if err := tx.DeleteDestination(ctx, old.ID); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, old.Name, old, Destination{})
	})
}

func named(all []Destination, name string) (Destination, bool) {
	i := slices.IndexFunc(all, func(d Destination) bool { return domain.Normalize(d.Name) == domain.Normalize(name) })
	if i < 0 {
		return Destination{}, false
	}
	return all[i], true
}

func requireNamed(ctx context.Context, tx Tx, name string) (Destination, error) {
	name = strings.TrimSpace(name)
	if !domain.IsName(name, maxNameBytes) {
		return Destination{}, domain.Invalid("name", "must be the name of a destination")
	}
	all, err := tx.Destinations(ctx)
	d, found := named(all, name)
	if err == nil && !found {
		err = errNoSuchDestination(name)
	}
	return d, err
}

// auditedDestination says of a URL or a secret only that it was replaced.
type auditedDestination struct {
	Name   string `json:"name,omitempty"`
	Kind   Kind   `json:"kind,omitempty"`
	Host   string `json:"host,omitempty"`
	Types  []Type `json:"types,omitempty"`
	URL    string `json:"url,omitempty"`
	Secret string `json:"secret,omitempty"`
}

func (d Destination) audited() auditedDestination {
	return auditedDestination{Name: d.Name, Kind: d.Kind, Host: d.summary().Host, Types: d.Types}
}

// audit takes the zero Destination for one that does not exist.
func (s *Service) audit(ctx context.Context, tx Tx, caller account.Caller, name string, before, after Destination) error {
	replaced := func(from, to string) string {
		if from == "" || to == "" || from == to {
			return ""
		}
		return "replaced"
	}
	to := after.audited()
	to.URL = replaced(before.URL, after.URL)
	to.Secret = replaced(before.Secret, after.Secret)

	changes, err := audit.Edit{Caller: caller, Area: audit.Alerts, At: s.now(), Subject: name}.Diff(before.audited(), to)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, changes)
}
