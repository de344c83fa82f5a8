package alert

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
)

const (
	maxTitleBytes = 500
	maxTextBytes  = 2000
)

// Raise makes an alert of each finding that is new, and keeps the others open until their Until. It writes only if one is
// new or ends later, since monitors report the same findings every few seconds.
func (s *Service) Raise(ctx context.Context, orgID string, findings []Finding) error {
	ids, byID := identify(orgID, findings)
	ends, err := s.store.Ends(ctx, orgID, ids)
	if err != nil {
		return err
	}

	now := s.now()
	var fresh []Alert
	later := map[string]time.Time{}
	for _, id := range ids {
		finding := byID[id]
		end, known := ends[id]
		switch {
		case !known:
			alert, err := finding.alert(id, now)
			if err != nil {
				return err
			}
			fresh = append(fresh, alert)
		case finding.Until.UnixMilli() > end.UnixMilli():
			later[id] = finding.Until
		}
	}

	if len(fresh) > 0 {
		if err := s.add(ctx, orgID, fresh); err != nil {
			return err
		}
	}
	return s.store.Extend(ctx, orgID, later)
}

// add uses one transaction however many alerts there are, so that a destination sees a storm whole.
func (s *Service) add(ctx context.Context, orgID string, alerts []Alert) error {
	return s.store.Update(ctx, orgID, func(tx Tx) error {
		added, err := tx.AddAlerts(ctx, alerts)
		if err != nil {
			return err
		}
		destinations, err := tx.Destinations(ctx)
		if err != nil {
			return err
		}
		for _, d := range destinations {
			wanted := slices.DeleteFunc(slices.Clone(added), func(a Alert) bool { return !d.wants(a.Type) })
			if len(wanted) == 0 {
				continue
			}
			if err := tx.Enqueue(ctx, d.ID, wanted); err != nil {
				return err
			}
		}
		return nil
	})
}

// identify gives each finding the id of its alert. Of two with one id, it keeps the one that ends later.
func identify(orgID string, findings []Finding) (ids []string, byID map[string]*Finding) {
	byID = make(map[string]*Finding, len(findings))
	for i, finding := range findings {
		id := "alt_" + hash(orgID, string(finding.Type), finding.Key)
		other, seen := byID[id]
		if !seen {
			ids = append(ids, id)
		}
		if !seen || finding.Until.After(other.Until) {
			byID[id] = &findings[i]
		}
	}
	return ids, byID
}

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

func (f Finding) alert(id string, now time.Time) (Alert, error) {
	if f.Data == nil {
		f.Data = map[string]any{}
	}
	data, err := json.Marshal(f.Data)
	if err != nil {
		return Alert{}, fmt.Errorf("encode the data of a %s alert: %w", f.Type, err)
	}
	if f.Until.IsZero() {
		f.Until = now
	}
	return Alert{
		ID:       id,
		Type:     f.Type,
		KeyHash:  hash(f.Key),
		Title:    domain.Truncate(f.Title, maxTitleBytes),
		Text:     domain.Truncate(f.Text, maxTextBytes),
		Cost:     f.Cost,
		Path:     f.Path,
		Data:     data,
		RaisedAt: now,
		Until:    f.Until,
	}, nil
}
