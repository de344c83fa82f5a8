package settings

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/runners"
)

// Snapshot is all that an organization has set, at every level and for every provider.
type Snapshot struct {
	Levels    map[string]LevelSnapshot // by Level.Key
	Providers map[string]ProviderSettings
}

// LevelSnapshot is all that one level sets. Its empty collections are nil, so that equal ones compare equal.
type LevelSnapshot struct {
	Level
	Values      Values
	Labels      map[string]LabelSetting // by the runner's key
	Pins        []string                // in order
	Assignments jobname.Assignments
}

// Key identifies a clean level. Keys sort by repository, with each repository before its workflows.
func (l Level) Key() string {
	return l.Repository + " " + l.WorkflowPath
}

// IsZero reports whether the level sets nothing.
func (l LevelSnapshot) IsZero() bool {
	return l.Values.IsZero() && len(l.Labels)+len(l.Pins)+len(l.Assignments) == 0
}

func (l LevelSnapshot) jobSettings() JobSettings {
	return JobSettings{Level: l.Level, Pins: l.Pins, Assignments: l.Assignments}
}

// ReadSnapshot returns what is in force under the organization's catalog.
func ReadSnapshot(ctx context.Context, r Reader, catalog *runners.Catalog, now time.Time) (Snapshot, error) {
	config, err := r.Config(ctx, Level{})
	if err != nil {
		return Snapshot{}, err
	}
	set, err := r.SetLevels(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	labels, err := r.AllLabelSettings(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	jobs, err := r.JobSettingsUnder(ctx, Level{})
	if err != nil {
		return Snapshot{}, err
	}

	levels := map[string]LevelSnapshot{}
	for _, known := range set {
		levels[known.Key()] = LevelSnapshot{Level: known.Level, Values: known.Own, Labels: map[string]LabelSetting{}}
	}
	for _, setting := range labels {
		levels[setting.Level.Key()].Labels[setting.Label] = setting // InForce gives them their keys
	}
	for _, workflow := range jobs {
		level := levels[workflow.Key()]
		level.Level = workflow.Level
		level.Pins = slices.Sorted(slices.Values(workflow.Pins))
		if len(workflow.Assignments) > 0 {
			level.Assignments = workflow.Assignments
		}
		levels[workflow.Key()] = level
	}
	return Snapshot{Levels: levels, Providers: config.Providers}.InForce(catalog, now), nil
}

// InForce returns a copy without what has no effect: defaults, pauses that have passed, and whatever names a label or a
// provider that the catalog lacks.
func (s Snapshot) InForce(catalog *runners.Catalog, now time.Time) Snapshot {
	providers := catalog.ProviderNames()
	isGone := func(provider string) bool { return !slices.Contains(providers, provider) }

	inForce := Snapshot{Levels: map[string]LevelSnapshot{}, Providers: map[string]ProviderSettings{}}
	for name, provider := range s.Providers {
		if provider != (ProviderSettings{}) && !isGone(name) {
			inForce.Providers[name] = provider
		}
	}
	for key, level := range s.Levels {
		level.Values.AllowedProviders = slices.DeleteFunc(slices.Clone(level.Values.AllowedProviders), isGone)
		if until := level.Values.PausedUntil; until != nil && until.After(now) {
			level.Values.PausedUntil = new(until.UTC())
		} else {
			level.Values.PausedUntil = nil
		}
		level.Labels = level.labelsInForce(catalog)
		if !level.IsZero() {
			inForce.Levels[key] = level
		}
	}
	return inForce
}

// labelsInForce spells each label as SetLabels would store it today.
func (l LevelSnapshot) labelsInForce(catalog *runners.Catalog) map[string]LabelSetting {
	var known []LabelSetting
	for _, key := range slices.Sorted(maps.Keys(l.Labels)) {
		setting := l.Labels[key]
		if r, ok := ParseLabel("", setting.Label, catalog, new(domain.FieldErrors)); ok {
			setting.Label = r.Label
			known = append(known, setting)
		}
	}
	if known == nil {
		return nil
	}
	return labelsByKey(catalog, l.Level, known)
}

// ReplaceAll makes want all of the organization's CI settings, and writes only what differs. It must have been parsed, and be
// InForce under the catalog at now. store is part of a larger transaction.
func (s *Service) ReplaceAll(ctx context.Context, store Store, caller account.Caller, want Snapshot, catalog *runners.Catalog, now time.Time) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	return store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		stored, err := ReadSnapshot(ctx, tx, catalog, now)
		if err != nil {
			return err
		}

		buffered := &bufferedAuditTx{Tx: tx}
		e := &editor{tx: buffered, caller: caller}
		for _, d := range domain.Differences(stored.Providers, want.Providers) {
			e.Now = s.now()
			if err := e.saveProvider(ctx, d.Key, domain.OrZero(d.Before), domain.OrZero(d.After)); err != nil {
				return err
			}
		}
		for _, d := range domain.Differences(stored.Levels, want.Levels) {
			e.Now = s.now()
			if err := e.replaceLevel(ctx, domain.OrZero(d.Before), domain.OrZero(d.After)); err != nil {
				return err
			}
		}
		return tx.Audit(ctx, buffered.changes)
	})
}

// bufferedAuditTx collects the audit log's changes, so that thousands take a few statements.
type bufferedAuditTx struct {
	Tx
	changes []audit.Change
}

func (tx *bufferedAuditTx) Audit(_ context.Context, changes []audit.Change) error {
	tx.changes = append(tx.changes, changes...)
	return nil
}

// replaceLevel saves the parts of a level that differ. Either side may be the zero value.
func (e *editor) replaceLevel(ctx context.Context, before, after LevelSnapshot) error {
	if after.IsZero() {
		after.Level = before.Level
	}
	e.Level = after.Level
	e.Own = before.Values

	if !reflect.DeepEqual(before.Values, after.Values) {
		if err := e.saveSettings(ctx, after.Values); err != nil {
			return err
		}
	}
	if !maps.Equal(before.Labels, after.Labels) {
		if err := e.saveLabels(ctx, before.Labels, after.Labels); err != nil {
			return err
		}
	}
	if slices.Equal(before.Pins, after.Pins) && maps.Equal(before.Assignments, after.Assignments) {
		return nil
	}
	return e.saveJobSettings(ctx, before.jobSettings().auditView(), after.jobSettings())
}
