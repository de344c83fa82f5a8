package alert

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// PagePath is the Alerts page, to which a digest and a test link.
const PagePath = "/autopilot/alerts"

const (
	// More than a handful of alerts at once are a storm. So are more than a pair, if they would take a destination
	// past busyMessages in busyPeriod. A pair never is, since a budget's warning and its end often come together.
	handful      = 10
	pair         = 2
	busyMessages = 20
	busyPeriod   = time.Minute

	// maxDigestBytes keeps a digest under the 1 MiB that web servers commonly take.
	maxDigestBytes = 900_000
	// slackDigestAlerts is how many alerts a digest for Slack lists. A person reads it, and follows its link for the rest.
	slackDigestAlerts = 10
)

func isStorm(waiting, recentMessages int) bool {
	return waiting > handful || waiting > pair && waiting+recentMessages > busyMessages
}

// composer words the messages of one destination.
type composer struct {
	destination Destination
	orgID       string
	origin      string
	now         time.Time
}

func (s *Service) composerFor(orgID string, d Destination, now time.Time) composer {
	return composer{destination: d, orgID: orgID, origin: strings.TrimRight(cmp.Or(s.publicURL, d.Origin), "/"), now: now}
}

// Link returns the whole address of an organization's page.
func Link(origin, orgID, path string) string {
	page, err := url.Parse(cmp.Or(path, PagePath))
	if err != nil {
		page = &url.URL{Path: PagePath}
	}
	query := page.Query()
	query.Set("org", orgID)
	page.RawQuery = query.Encode()
	return origin + page.String()
}

func (c composer) link(path string) string {
	return Link(c.origin, c.orgID, path)
}

func (c composer) content(a Alert) Content {
	return Content{Type: a.Type, At: a.RaisedAt, Title: a.Title, Text: a.Text, URL: c.link(a.Path), Data: a.Data}
}

// split returns the alerts of each message. A storm is one message, unless a webhook's would be too large:
// a program may act on each alert, so it gets them all, in several digests.
func (c composer) split(alerts []Alert, storm bool) (groups [][]Alert) {
	if !storm {
		return slices.Collect(slices.Chunk(alerts, 1))
	}
	if c.destination.Kind == Slack {
		return [][]Alert{alerts}
	}

	start := 0
	bytes := 0
	for i, a := range alerts {
		size := c.content(a).size()
		if bytes+size > maxDigestBytes && i > start {
			groups = append(groups, alerts[start:i])
			start = i
			bytes = 0
		}
		bytes += size
	}
	return append(groups, alerts[start:])
}

func (c composer) message(alerts []Alert) Message {
	if len(alerts) == 1 {
		return newMessage(c.destination, c.content(alerts[0]), 1, c.now)
	}

	listed := slices.SortedStableFunc(slices.Values(alerts), func(a, b Alert) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(a.Type, b.Type))
	})
	if c.destination.Kind == Slack {
		listed = listed[:min(len(listed), slackDigestAlerts)]
	}
	digest := Content{
		Type:  Digest,
		At:    c.now.UTC(),
		Title: fmt.Sprintf("%d alerts", len(alerts)),
		Text:  countByType(alerts),
		URL:   c.link(PagePath),
		Count: len(alerts),
	}
	for _, a := range listed {
		digest.Alerts = append(digest.Alerts, c.content(a))
	}
	return newMessage(c.destination, digest, len(alerts), c.now)
}

// countByType adds up no costs, since two alerts may be about the same dollars.
func countByType(alerts []Alert) string {
	counts := map[Type]int{}
	for _, a := range alerts {
		counts[a.Type]++
	}
	var parts []string
	for _, t := range Types {
		if counts[t] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d.", t.Label(), counts[t]))
		}
	}
	return strings.Join(parts, " ")
}

func (c composer) test(orgName string) Message {
	return newMessage(c.destination, Content{
		Type:  Test,
		At:    c.now.UTC(),
		Title: "A test from AutoPilot",
		Text:  "Alerts for " + orgName + " will arrive here.",
		URL:   c.link(PagePath),
	}, 0, c.now)
}
