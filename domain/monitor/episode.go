package monitor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"autopilot/domain/alert"
	"autopilot/domain/pricing"
)

const (
	// openFor is how long an alert stays open after it was last found true.
	openFor = 3 * time.Minute
	// An episode whose hourly cost has multiplied, and risen by minEscalation, is news again after escalationDelay.
	escalationDelay = time.Hour
	minEscalation   = pricing.Dollar
)

// Episode is one stretch in which something was true. It makes one alert.
type Episode struct {
	StartedAt time.Time
	SeenAt    time.Time
	// Hourly is what it cost an hour when it started.
	Hourly pricing.Money
}

// condition is something that is true now.
type condition struct {
	Message
	alertType alert.Type
	subject   string
	// gap is how long it must be false for its episode to end. With none, the subject itself names the episode.
	gap time.Duration
	// hourly is set only where a rise in it should be heard of.
	hourly pricing.Money
	// escalation is by how many times it must rise. Zero means twice.
	escalation pricing.Money
	cost       pricing.Money
	data       map[string]any
}

// after returns the episode that the condition belongs to, given its subject's last one.
func (c condition) after(last Episode, now time.Time) Episode {
	isOver := now.Sub(last.SeenAt).Abs() > c.gap
	isWorse := now.Sub(last.StartedAt) >= escalationDelay && c.hourly >= max(cmp.Or(c.escalation, 2)*last.Hourly, last.Hourly+minEscalation)
	if isOver || isWorse {
		return Episode{StartedAt: now, SeenAt: now, Hourly: c.hourly}
	}
	last.SeenAt = now
	return last
}

func (s *Service) raise(ctx context.Context, orgID string, conditions []condition) error {
	if len(conditions) == 0 {
		return nil
	}

	// Whole minutes keep a lasting condition from being written at every check.
	now := s.deps.Now().Truncate(time.Minute)
	var findings []alert.Finding
	for _, c := range conditions {
		key, err := s.episodeKey(ctx, orgID, c, now)
		if err != nil {
			return err
		}
		findings = append(findings, alert.Finding{
			Type: c.alertType, Key: key, Title: c.Title, Text: c.Text, Path: c.Path, Cost: c.cost, Data: c.data, Until: now.Add(openFor),
		})
	}
	return s.deps.Alerts.Raise(ctx, orgID, findings)
}

// episodeKey saves the episode before its alert is raised, so that a crash in between cannot give it a second key.
func (s *Service) episodeKey(ctx context.Context, orgID string, c condition, now time.Time) (string, error) {
	if c.gap == 0 {
		return c.subject, nil
	}
	last, err := s.deps.Store.Episode(ctx, orgID, c.subject)
	if err != nil {
		return "", err
	}
	episode := c.after(last, now)
	if !episode.SeenAt.Equal(last.SeenAt) || !episode.StartedAt.Equal(last.StartedAt) {
		err = s.deps.Store.SaveEpisode(ctx, orgID, c.subject, episode)
	}
	return fmt.Sprintf("%s %d", c.subject, episode.StartedAt.Unix()), err
}
