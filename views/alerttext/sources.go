package alerttext

import (
	"cmp"
	"fmt"
	"strings"

	"autopilot/domain/account"
	"autopilot/domain/ci/settings"
	"autopilot/domain/monitor"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
)

const keysPath = "/settings/keys"

var webhookRefusals = map[settings.RejectionCause]string{
	settings.Unsigned:       "it had no signature",
	settings.WrongSignature: "its signature does not match the saved secret",
}

// Silence says what went through before, since what is being missed cannot be known.
func (Wording) Silence(s monitor.Silence) monitor.Message {
	name := "GitHub's webhook"
	spender := productNames[s.Product]
	message := monitor.Message{Path: sandboxes.SetupPath}
	switch s.Kind {
	case monitor.APIKey:
		name = "The API key “" + s.Name + "”"
		message.Path = keysPath
	case monitor.Feed:
		name = "The " + sandboxProvider(s.ID) + " feed"
		spender += " on " + sandboxProvider(s.ID)
	case monitor.GitHubWebhook:
		s.RefusedCause = webhookRefusals[settings.RejectionCause(s.RefusedCause)]
		message.Path = citab.SetupPath
	case monitor.GitHubConnection:
		message.Path = citab.SetupPath
	case monitor.Clients:
	}

	since := fmt.Sprintf("%s (%s)", format.Time(s.Since, s.Since.Location()), s.Since.Location())
	sinceIfEver := ""
	if !s.Since.IsZero() {
		sinceIfEver = " since " + since
	}
	cause := strings.TrimSuffix(s.RefusedCause, ".")

	var sentences []string
	switch {
	case s.Kind == monitor.Clients:
		message.Title = "Sandbox events are being rejected"
		sentences = append(sentences, "No new sandbox has been recorded"+sinceIfEver+".", "The latest rejection says: "+cause+".")
	case s.Kind == monitor.GitHubConnection:
		message.Title = "The connection to GitHub is broken"
		sentences = append(sentences, "It has been unable to read jobs"+sinceIfEver+".", cause+".")
	case s.Refused:
		message.Title = name + " is being refused"
		sentences = append(sentences, "No delivery has been accepted"+sinceIfEver+".", "The latest was refused because "+cause+".")
	default:
		message.Title = name + " has gone silent"
		sentences = append(sentences, "It was last heard from on "+since+", and has since missed hours in which it usually reports.")
	}

	if s.Polled {
		sentences = append(sentences, "Jobs are still read through the connection to GitHub, for as long as CI › Setup shows it working.")
	} else {
		sentences = append(sentences, "Spend that is not reported is missing from reports and budgets.")
	}
	if s.DayBefore > 0 {
		sentences = append(sentences, fmt.Sprintf("In the 24 hours before, %s cost %s.", spender, format.Money(s.DayBefore)))
	}
	if s.Kind == monitor.APIKey {
		sentences = append(sentences, "If the key is retired, "+cmp.Or(s.Owner, "an admin")+" can revoke it.")
	}
	message.Text = strings.Join(sentences, " ")
	return message
}

func (Wording) ExpiringKey(key account.Key) monitor.Message {
	zone := key.ExpiresAt.Location()
	return monitor.Message{
		Title: fmt.Sprintf("The API key “%s” is in use, and expires on %s (%s)", key.Name, format.Time(key.ExpiresAt, zone), zone),
		Text:  "From then on its programs are refused, and what they report is missing from reports and budgets. Make a new key, deploy it, and revoke this one.",
		Path:  keysPath,
	}
}
