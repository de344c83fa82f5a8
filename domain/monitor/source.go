package monitor

import (
	"context"
	"fmt"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// startupGrace gives sources the time to come back when it was this server that was down.
const startupGrace = 10 * time.Minute

// SourceKind is a way in which reports arrive. The values are stored, and are part of the JSON API.
type SourceKind string

// The kinds of source.
const (
	APIKey        SourceKind = "key"
	Feed          SourceKind = "feed"
	GitHubWebhook SourceKind = "github_webhook"
	// GitHubConnection is read from, and so has no rhythm: it says itself when it is broken.
	GitHubConnection SourceKind = "github_connection"
	// Clients is all senders of sandbox events together, since a rejected event is not traced to its key.
	Clients SourceKind = "clients"
)

// Source is something that reports to an organization. A zero time is one that has not happened.
type Source struct {
	Kind SourceKind
	// ID is a key's id or a feed's provider.
	ID string
	// Name and Owner are a key's.
	Name, Owner string
	// Product is what it reports on.
	Product spend.Product
	// AcceptedAt is its last good report. For Clients, it is the start of the latest run.
	AcceptedAt   time.Time
	RefusedAt    time.Time
	RefusedCause string
	// Polled is set for the webhook of an organization that is also connected to GitHub, and so has its jobs read from there.
	Polled bool
	// LastHour and LastRefusal are its latest recorded Activity.
	LastHour, LastRefusal time.Time
}

// Key tells it from the organization's other sources.
func (s Source) Key() string {
	return string(s.Kind) + ":" + s.ID
}

// Activity is a UTC hour in which a source reported, or a minute in which it was refused.
type Activity struct {
	Source  string
	Refused bool
	At      time.Time
}

// sample brings the source's latest activity up to date, and returns what is new.
func (s *Source) sample() (fresh []Activity) {
	if hour := s.AcceptedAt.Truncate(time.Hour); hour.After(s.LastHour) && s.Kind != Clients {
		s.LastHour = hour
		fresh = append(fresh, Activity{Source: s.Key(), At: hour})
	}
	if minute := s.RefusedAt.Truncate(time.Minute); minute.After(s.LastRefusal) && s.RefusedAt.After(s.AcceptedAt) {
		s.LastRefusal = minute
		fresh = append(fresh, Activity{Source: s.Key(), Refused: true, At: minute})
	}
	return fresh
}

// Silence is a source that has stopped, or is being refused.
type Silence struct {
	Source
	Refused bool
	// Since is its last good report. It is zero if there has been none.
	Since time.Time
	// DayBefore is what the spend that it reports on came to in the 24 hours before Since.
	DayBefore pricing.Money
}

// CheckSources records which sources have reported since the last check, and raises source.silent.
func (s *Service) CheckSources(ctx context.Context, org account.Organization) error {
	sources, err := s.deps.Store.Sources(ctx, org.ID)
	if err != nil {
		return err
	}
	now := s.deps.Now()
	var fresh []Activity
	for i := range sources {
		for _, activity := range sources[i].sample() {
			if now.Sub(activity.At) < retention {
				fresh = append(fresh, activity)
			}
		}
	}
	if len(fresh) > 0 {
		if err := s.deps.Store.AddActivity(ctx, org.ID, fresh); err != nil {
			return err
		}
	}

	var conditions []condition
	for _, source := range sources {
		silence, found, err := s.findSilence(ctx, org, source, now)
		if err != nil {
			return err
		}
		if found {
			conditions = append(conditions, s.silenceCondition(silence))
		}
	}

	silence, found, err := s.findBrokenConnection(ctx, org)
	if err != nil {
		return err
	}
	if found {
		conditions = append(conditions, s.silenceCondition(silence))
	}
	return s.raise(ctx, org.ID, conditions)
}

func (s *Service) findBrokenConnection(ctx context.Context, org account.Organization) (silence Silence, found bool, err error) {
	problem, readAt, err := s.deps.Imports.Breakage(ctx, org.ID)
	if err != nil || problem == nil {
		return silence, false, err
	}
	source := Source{Kind: GitHubConnection, Product: spend.CI, RefusedCause: problem.Error()}
	silence = Silence{Source: source, Refused: true, Since: readAt.In(org.Zone)}
	silence.DayBefore, err = s.costOfDayBefore(ctx, org.ID, silence)
	return silence, true, err
}

func (s *Service) findSilence(ctx context.Context, org account.Organization, source Source, now time.Time) (silence Silence, found bool, err error) {
	// A new secret clears a source's last report, but not its record.
	since := source.AcceptedAt
	if since.IsZero() {
		since = source.LastHour
	}
	silence = Silence{Source: source, Since: since.In(org.Zone)}

	if source.RefusedAt.After(source.AcceptedAt) && now.Sub(source.RefusedAt) <= refusalLasts {
		refusals, err := s.deps.Store.Activity(ctx, org.ID, source.Key(), true, minRefusals)
		if err != nil {
			return silence, false, err
		}
		silence.Refused = isRefused(refusals, since, now)
	}
	if !silence.Refused {
		if silent, err := s.isSilent(ctx, org, source, now); err != nil || !silent {
			return silence, false, err
		}
	}

	silence.DayBefore, err = s.costOfDayBefore(ctx, org.ID, silence)
	return silence, true, err
}

func (s *Service) isSilent(ctx context.Context, org account.Organization, source Source, now time.Time) (bool, error) {
	quiet := now.Sub(source.LastHour)
	startingUp := domain.Period{From: s.startedAt, To: s.startedAt.Add(startupGrace)}
	if quiet < missedHours*time.Hour || quiet > maxSilence || startingUp.Contains(now) {
		return false, nil
	}
	hours, err := s.deps.Store.Activity(ctx, org.ID, source.Key(), false, (rhythmDays+1)*24)
	return rhythm(hours).isSilent(now, org.Zone), err
}

func (s *Service) costOfDayBefore(ctx context.Context, orgID string, silence Silence) (cost pricing.Money, err error) {
	if silence.Since.IsZero() {
		return 0, nil
	}
	scope := spend.Scope{Product: silence.Product}
	if silence.Kind == Feed {
		scope.Provider = silence.ID
	}
	return s.cost(ctx, orgID, scope, domain.Period{From: silence.Since.Add(-day), To: silence.Since})
}

func (s *Service) cost(ctx context.Context, orgID string, scope spend.Scope, period domain.Period) (cost pricing.Money, err error) {
	err = s.deps.Spend.Read(ctx, orgID, func(r *spend.Reader) error {
		amount, err := r.Cost(ctx, scope, period)
		cost = amount.Cost
		return err
	})
	return cost, err
}

func (s *Service) silenceCondition(silence Silence) condition {
	c := condition{
		Message:   s.deps.Wording.Silence(silence),
		alertType: alert.SourceSilent,
		subject:   fmt.Sprintf("silent %s %d", silence.Key(), silence.LastHour.Unix()),
		data: map[string]any{
			"source": silence.Kind, "key_name": domain.OrNil(silence.Name), "provider": nil, "refused": silence.Refused, "last_report_at": nil,
			"day_before_usd": silence.DayBefore,
		},
	}
	if silence.Kind == Feed {
		c.data["provider"] = silence.ID
	}
	if !silence.Since.IsZero() {
		c.data["last_report_at"] = silence.Since
	}
	if silence.Refused {
		c.subject = "refused " + silence.Key()
		c.gap = day
	}
	return c
}
