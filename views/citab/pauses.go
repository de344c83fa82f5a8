package citab

import (
	"time"

	"autopilot/domain/ci/settings"
	"autopilot/views/format"
)

// levelPause is a pause that one level has set.
type levelPause struct {
	level settings.Level
	until time.Time
}

// pauses returns the pauses that hold at the level in view, from the widest level to the narrowest.
func (t Tab) pauses() []levelPause {
	var pauses []levelPause
	for _, level := range t.Resolved.Chain() {
		own := withoutPassedPause(t.Resolved.Config.Settings[level], t.Now)
		if own.PausedUntil != nil {
			pauses = append(pauses, levelPause{level: level, until: *own.PausedUntil})
		}
	}
	return pauses
}

// PauseConfirmation says what pausing or resuming a level did, and what still keeps its jobs from being routed.
func PauseConfirmation(result settings.LevelSettings, zone *time.Location) string {
	message := "Pause lifted for " + levelName(result.Level) + "."
	if result.Own.PausedUntil != nil {
		message = "Routing paused for " + levelName(result.Level) + " until " + format.Time(*result.Own.PausedUntil, zone) + "."
	}

	effective := result.Effective
	switch {
	case !effective.Enabled:
		message += " Routing is still off for the " + string(result.From.Enabled) + "."
	case effective.PausedUntil != nil && result.From.PausedUntil != result.Tier():
		message += " The " + string(result.From.PausedUntil) + "'s pause still holds, until " + format.Time(*effective.PausedUntil, zone) + "."
	}
	return message
}
