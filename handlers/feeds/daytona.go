package feeds

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"autopilot/domain"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
)

// svixTolerance limits how long a captured delivery can be replayed. Svix signs each retry afresh.
const svixTolerance = 5 * time.Minute

var errStaleSignature = errors.New("it was signed more than 5 minutes from this server's time; check this server's clock")

var (
	// daytonaBillingStates are the states that start or end the billing of compute.
	daytonaBillingStates = map[string]sandbox.EventType{
		"started":      sandbox.EventStarted,
		"pausing":      sandbox.EventPaused,
		"paused":       sandbox.EventPaused,
		"stopping":     sandbox.EventStopped,
		"stopped":      sandbox.EventStopped,
		"error":        sandbox.EventStopped,
		"build_failed": sandbox.EventStopped,
		"archived":     sandbox.EventStopped,
		"destroying":   sandbox.EventStopped,
		"destroyed":    sandbox.EventStopped,
	}
	daytonaNeutralStates = []string{
		"creating", "restoring", "starting", "resuming", "pending_build", "building_snapshot", "pulling_snapshot",
		"archiving", "resizing", "snapshotting", "forking", "unknown",
	}
	// daytonaIdleStates are those in which no compute runs: the last run ended earlier, perhaps days ago, or the next has not begun.
	// Stopping and pausing are not among them, since they follow a run directly and so can stand in for its lost end.
	daytonaIdleStates = []string{
		"stopped", "paused", "archiving", "archived", "error", "build_failed", "destroying", "destroyed",
		"creating", "restoring", "starting", "resuming", "pending_build", "building_snapshot", "pulling_snapshot",
	}
	// daytonaOperationStates are those that a sandbox passes through on the way back to the state that it had, running or not.
	daytonaOperationStates = []string{"resizing", "snapshotting", "forking"}
)

type daytona struct{}

func checkDaytonaSecret(secret string) error {
	if _, err := standardwebhooks.NewWebhook(secret); err != nil {
		return domain.Invalid("secret", "is not a Daytona signing secret, which is whsec_ and then base64; copy it from the endpoint's page")
	}
	return nil
}

// verify checks the signature of Svix, which delivers for Daytona. Its headers begin with either svix- or webhook-.
func (daytona) verify(secret string, header http.Header, body []byte, now time.Time) error {
	standard := http.Header{}
	for _, name := range []string{"id", "timestamp", "signature"} {
		standard.Set("webhook-"+name, cmp.Or(header.Get("svix-"+name), header.Get("webhook-"+name)))
	}
	if standard.Get(standardwebhooks.HeaderWebhookSignature) == "" {
		return errNoSignature
	}

	// The library would compare the timestamp with the system's clock, and not with ours.
	webhook, err := standardwebhooks.NewWebhook(secret)
	if err != nil || webhook.VerifyIgnoringTimestamp(body, standard) != nil {
		return errWrongSignature
	}
	signedAt, err := strconv.ParseInt(standard.Get(standardwebhooks.HeaderWebhookTimestamp), 10, 64)
	if err != nil || now.Sub(time.Unix(signedAt, 0)).Abs() > svixTolerance {
		return errStaleSignature
	}
	return nil
}

// events takes started to started for an opening, because a sandbox from the warm pool reports nothing else.
func (daytona) events(payload object) []sandbox.Event {
	name := domain.Normalize(payload.requiredText("event", "type"))
	if name != "sandbox.created" && name != "sandbox.state.updated" {
		return nil
	}

	state := domain.Normalize(payload.requiredText("newState", "state"))
	eventType, matters := daytonaBillingStates[state]
	if !matters {
		if state != "" && !slices.Contains(daytonaNeutralStates, state) {
			payload.problem("newState", "%q is not a known state, so it started and ended nothing", domain.Truncate(state, 64))
		}
		return nil
	}

	oldState := domain.Normalize(payload.text("oldState"))
	// If the real stop is lost or late, taking a later archive or deletion for it would bill all the idle time in between.
	if eventType.Closes() && daytonaWasIdle(oldState, state) {
		return nil
	}
	if eventType.Opens() && slices.Contains(daytonaOperationStates, oldState) {
		eventType = sandbox.EventExtended
	}

	payload.require("timestamp", "updatedAt")
	event := sandbox.Event{
		Key:  sandbox.Key{Provider: string(feed.Daytona), ID: payload.requiredText("id")},
		Type: eventType,
		At:   payload.time("timestamp"),
	}
	if event.ID == "" {
		return nil
	}
	if event.At.IsZero() {
		event.At = payload.time("updatedAt")
	}
	if eventType.Opens() && slices.Contains(daytonaIdleStates, oldState) {
		// Daytona has no id for a run, but a start from an idle state is certain to be a new one.
		event.SessionID = strconv.FormatInt(event.At.UnixMilli(), 10)
	}
	return ifTimed(event)
}

// daytonaWasIdle reports whether a change of state shows that no compute was running before it.
// A sandbox whose old state is missing or unknown may have been running.
func daytonaWasIdle(oldState, newState string) bool {
	if slices.Contains(daytonaOperationStates, oldState) {
		return newState == "stopped" || newState == "paused" // a running sandbox gets there through stopping or pausing
	}
	return slices.Contains(daytonaIdleStates, oldState)
}
