package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
	"autopilot/handlers/feeds/feedstest"
)

const (
	feedsPath        = "/api/v1/tenant/sandboxes/autopilot/feeds"
	sandboxSetupPath = "/autopilot/sandboxes/setup"
)

// providerFeed stands in for a provider whose feed is set up.
type providerFeed struct {
	team
	provider, path string
}

func (m team) connectFeed(provider string) providerFeed {
	data := m.admin().Put(feedsPath, fields{"provider": provider, "secret": " " + feedstest.Secret + "\n"}).Data()
	return providerFeed{team: m, provider: provider, path: strings.TrimPrefix(data["webhook_url"].(string), m.URL)}
}

func (p providerFeed) post(header http.Header, body string) apptest.Response {
	client := p.Anonymous().WithoutRequestValidation()
	client.Header = header
	return client.Post(p.path, body)
}

func (p providerFeed) postSigned(body string) apptest.Response {
	return p.post(feedstest.Sign(p.provider, body, p.Now()), body)
}

func (p providerFeed) deliver(payload fields) (problems any) {
	body, err := json.Marshal(payload)
	require.NoError(p.t, err)
	return p.postSigned(string(body)).Data()["problems"]
}

type feedStatus struct {
	Provider       string
	LastDeliveryAt time.Time `json:"last_delivery_at"`
	Failures       []feed.Failure
}

func (p providerFeed) status() feedStatus {
	var list struct{ Feeds []feedStatus }
	p.admin().Get(feedsPath).Into(&list)
	return list.Feeds[slices.IndexFunc(list.Feeds, func(s feedStatus) bool { return s.Provider == p.provider })]
}

// minute counts from three hours before noon.
func minute(n int) time.Time { return ago(3 * time.Hour).Add(time.Duration(n) * time.Minute) }

func e2bPayload(kind string, at int, data fields) fields {
	return fields{"type": "sandbox.lifecycle." + kind, "timestamp": minute(at), "sandbox_id": "box", "event_data": data}
}

func e2bExecution(from, to int) fields {
	execution := fields{"started_at": minute(from), "vcpu_count": 2, "memory_mb": 4096, "execution_time": (to - from) * 60_000}
	return fields{"sandbox_metadata": fields{"team": "ml"}, "execution": execution}
}

func daytonaPayload(oldState, newState string, at int) fields {
	return fields{"event": "sandbox.state.updated", "timestamp": minute(at), "id": "box", "oldState": oldState, "newState": newState}
}

func vercelPayload(kind string, at, expiresAt int, session fields) fields {
	subject := fields{"name": "box", "tags": fields{"team": "ml"}, "expiresAt": minute(expiresAt).UnixMilli()}
	payload := fields{"sandbox": subject, "session": session}
	return fields{"type": "sandbox.session." + kind, "createdAt": minute(at).UnixMilli(), "payload": payload}
}

func runFields(state string, minutes, cost float64, more ...any) fields {
	return fields{"state": state, "run_seconds": minutes * 60, "estimated_cost_usd": cost}.with(more...)
}

func TestFeedsMeterASandboxInAnyOrderAndRepeated(t *testing.T) {
	tagged := map[string]any{"team": "ml"}
	lives := []struct {
		name, provider string
		deliveries     []fields
		client         []fields
		want           []fields // newest first
	}{
		{
			name: "a pause and a resume", provider: "e2b",
			deliveries: []fields{
				e2bPayload("created", 0, nil), e2bPayload("checkpointed", 5, nil), e2bPayload("updated", 6, nil),
				e2bPayload("paused", 30, e2bExecution(0, 30)), e2bPayload("resumed", 90, nil), e2bPayload("killed", 100, e2bExecution(90, 100)),
			},
			want: []fields{runFields("stopped", 10, 0.0276), runFields("paused", 30, 0.0828, "tags", tagged)},
		},
		{
			name: "a lost creation", provider: "e2b",
			deliveries: []fields{e2bPayload("killed", 60, e2bExecution(0, 60))},
			want:       []fields{runFields("stopped", 60, 0.1656, "size_class", "md")},
		},
		{
			name: "kills of a paused sandbox", provider: "e2b",
			deliveries: []fields{
				e2bPayload("paused", 30, e2bExecution(0, 30)), e2bPayload("killed", 120, nil),
				e2bPayload("killed", 121, e2bExecution(0, 121)), e2bPayload("killed", 123, e2bExecution(122, 122)),
			},
			want: []fields{runFields("paused", 30, 0.0828)},
		},
		{
			name: "a kill long after a lost pause", provider: "e2b",
			deliveries: []fields{e2bPayload("created", 0, nil), e2bPayload("killed", 120, e2bExecution(0, 30))},
			want:       []fields{runFields("stopped", 30, 0.0828)},
		},
		{
			name: "a timeout in camel case", provider: "e2b",
			deliveries: []fields{
				e2bPayload("created", 0, nil).with("sandbox_id", nil, "sandboxId", "box"),
				e2bPayload("updated", 1, nil).with("eventData", fields{"set_timeout": minute(60)}),
			},
			want: []fields{runFields("expired", 60, 0.1089, "default_size", true)},
		},
		{
			name: "the warm pool, a pause and a late archive", provider: "daytona",
			deliveries: []fields{
				{"event": "snapshot.created"}, daytonaPayload("started", "started", 0), daytonaPayload("started", "pausing", 30),
				daytonaPayload("pausing", "paused", 31), daytonaPayload("paused", "resuming", 59), daytonaPayload("resuming", "started", 60),
				daytonaPayload("started", "stopping", 120), daytonaPayload("archiving", "archived", 150),
				daytonaPayload("destroying", "destroyed", 170),
			},
			want: []fields{runFields("stopped", 60, 0.0666, "default_size", true), runFields("paused", 30, 0.0333)},
		},
		{
			name: "a client that adds the size and tags", provider: "daytona",
			deliveries: []fields{daytonaPayload("creating", "started", 0), daytonaPayload("started", "stopping", 60)},
			client: []fields{
				started("daytona", "box", minute(0).Add(2*time.Second)).with("metadata", tagged), stopped("daytona", "box", minute(100)),
			},
			want: []fields{runFields("stopped", 60, 0.1656, "tags", tagged)},
		},
		{
			name: "a deletion that must not stand for a lost stop", provider: "daytona",
			deliveries: []fields{
				daytonaPayload("creating", "started", 0), daytonaPayload("stopped", "destroying", 170),
				daytonaPayload("destroying", "destroyed", 171),
			},
			client: []fields{stopped("daytona", "box", minute(60))},
			want:   []fields{runFields("stopped", 60, 0.0666)},
		},
		{
			name: "a snapshot after a silent day", provider: "daytona",
			deliveries: []fields{
				daytonaPayload("creating", "started", -46*60), daytonaPayload("snapshotting", "started", -16*60),
				daytonaPayload("started", "stopping", 0),
			},
			want: []fields{runFields("stopped", 46*60, 3.0636)},
		},
		{
			name: "a creation and a kill that were published late", provider: "e2b",
			deliveries: []fields{
				e2bPayload("created", 1, nil).with("sandbox_execution_id", "x1", "timestamp", minute(1).Add(10*time.Second)),
				e2bPayload("killed", 1, e2bExecution(0, 1)).with("sandbox_execution_id", "x1", "timestamp", minute(1).Add(50*time.Second)),
			},
			want: []fields{runFields("stopped", 1, 0.00276)},
		},
		{
			name: "a late creation with no execution id", provider: "e2b",
			deliveries: []fields{
				e2bPayload("created", 1, nil).with("timestamp", minute(1).Add(10*time.Second)), e2bPayload("killed", 2, e2bExecution(0, 1)),
			},
			want: []fields{runFields("stopped", 2, 0.00552)},
		},
		{
			name: "repeats of one session that are dated differently", provider: "vercel",
			deliveries: []fields{
				vercelPayload("stopped", 1, 5, fields{"id": "s1", "duration": 15_000}),
				vercelPayload("stopped", 1, 5, fields{"id": "s1", "duration": 15_000}).with("createdAt", minute(1).UnixMilli()+30_000),
				vercelPayload("started", 3, 5, fields{"id": "s1"}),
			},
			want: []fields{{"state": "stopped", "run_seconds": 15.0}},
		},
		{
			name: "two sessions, of which one has only a duration", provider: "vercel",
			deliveries: []fields{
				vercelPayload("started", 0, 5, fields{"vcpus": 2}), vercelPayload("expiring", 59, 60, nil),
				vercelPayload("stopped", 61, 60, fields{"stoppedAt": minute(60).UnixMilli(), "duration": 3_600_000, "activeCpuDurationMs": 1_800_000}),
				vercelPayload("stopped", 150, 150, fields{"durationMs": 1_800_000, "activeCpuDurationMs": 0}),
			},
			want: []fields{runFields("stopped", 30, 0.0424), runFields("stopped", 60, 0.1488, "size_class", "md", "tags", tagged)},
		},
	}
	for _, life := range lives {
		t.Run(life.provider+": "+life.name, func(t *testing.T) {
			onEachDatabase(t, func(t *testing.T, m team) {
				p := m.connectFeed(life.provider)
				if life.client != nil {
					require.Empty(t, m.send(life.client).Rejected)
				}

				backward := slices.Clone(life.deliveries)
				slices.Reverse(backward)
				for _, order := range [][]fields{backward, life.deliveries} {
					for _, payload := range order {
						require.Empty(t, p.deliver(payload))
					}
					rows := m.history("sandbox_id=box")
					require.Len(t, rows, len(life.want))
					for i, want := range life.want {
						require.Subset(t, rows[i], want)
					}
				}
			})
		})
	}
}

func TestDaytonaEndsARunOnlyWhereComputeMayHaveBeenRunning(t *testing.T) {
	m := newTeam(t)
	p := m.connectFeed("daytona")
	for state, changes := range map[string][]string{
		"stopped": {
			"started>destroying", "started>error", "stopping>stopped", "pausing>error", "unknown>stopped", ">stopped",
			"resizing>error", "snapshotting>stopping", "forking>destroying",
		},
		"running": {
			"destroying>destroyed", "destroyed>destroyed", "starting>error", "restoring>error", "resuming>paused", "creating>destroying",
			"pending_build>build_failed", "building_snapshot>error", "pulling_snapshot>error", "resizing>stopped", "snapshotting>paused",
		},
	} {
		for _, change := range changes {
			oldState, newState, _ := strings.Cut(change, ">")
			id := oldState + "-" + newState
			require.Empty(t, p.deliver(daytonaPayload("creating", "started", 0).with("id", id)))
			require.Empty(t, p.deliver(daytonaPayload(oldState, newState, 60).with("id", id)))
			require.Equal(t, state, m.history("sandbox_id=" + id)[0]["state"], change)
		}
	}
}

func TestAnAdminCanEndADaytonaRunWhoseStopWasLostBeforeARestart(t *testing.T) {
	m := newTeam(t)
	p := m.connectFeed("daytona")
	for _, payload := range []fields{
		daytonaPayload("creating", "started", 0), daytonaPayload("starting", "started", 120), daytonaPayload("started", "stopping", 150),
	} {
		require.Empty(t, p.deliver(payload.with("id", "d1")))
	}
	lengths := func() []any {
		return domain.Map(m.history("sandbox_id=d1"), func(row fields) any { return row["run_seconds"] })
	}
	require.Equal(t, []any{1800.0, 7200.0}, lengths())
	require.Equal(t, "expired", m.history("sandbox_id=d1")[1]["state"])

	m.admin().Post(endPath, fields{"provider": "daytona", "sandbox_id": "d1", "at": minute(10)}).Data()
	require.Equal(t, []any{1800.0, 600.0}, lengths())
}

func TestAVercelStopWithNoStartOrDurationEndsItsRunAndIsNoted(t *testing.T) {
	m := newTeam(t)
	p := m.connectFeed("vercel")
	require.Empty(t, p.deliver(vercelPayload("started", 0, 90, fields{"id": "s1"})))
	require.Len(t, p.deliver(vercelPayload("stopped", 60, 90, fields{"id": "s1", "elapsed": 3_600_000})), 1)

	require.Contains(t, p.status().Failures[0].Cause, "payload.session.startedAt: is missing, and so is a duration")
	m.shows("box", fields{"state": "stopped", "run_seconds": 3600.0})
}

func TestAFeedRejectsWrongSignaturesAndLeavesOneTraceAMinute(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		const body = `{"type":"other"}`
		for _, provider := range []string{"e2b", "daytona", "vercel"} {
			p := m.connectFeed(provider)
			p.post(feedstest.Sign(provider, "another body", noon), body).Refused(http.StatusUnauthorized)
			p.post(http.Header{}, body).Refused(http.StatusUnauthorized)
			want := feed.Failure{At: noon, Cause: "its signature does not match the saved secret", Rejected: true}
			require.Equal(t, feedStatus{Provider: provider, Failures: []feed.Failure{want}}, p.status())

			rival := p
			rival.path = "/api/v1/webhooks/" + provider + "/" + m.Caller("Rival", account.Owner).Org.ID
			rival.postSigned(body).Refused(http.StatusUnauthorized)

			require.Equal(t, false, p.postSigned(body).Data()["recorded"])
			m.admin().Delete(feedsPath + "?provider=" + provider).Data()
			p.postSigned(body).Refused(http.StatusUnauthorized)
		}
	})
}

func TestFeedsTakeEachFormOfASignature(t *testing.T) {
	m := newTeam(t)
	e2b := m.connectFeed("e2b")
	for i := range 10 {
		body := fmt.Sprintf(`{"type":"other","id":%d}`, i)
		header := feedstest.Sign("e2b", body, noon)
		header.Set("e2b-signature", strings.NewReplacer("+", "-", "/", "_").Replace(header.Get("e2b-signature"))+"=")
		e2b.post(header, body).Data()
	}

	const body = `{"event":"volume.created"}`
	daytona := m.connectFeed("daytona")
	standard := http.Header{}
	for name, values := range feedstest.Sign("daytona", body, ago(5*time.Minute)) {
		standard[strings.Replace(name, "Svix", "Webhook", 1)] = values
	}
	daytona.post(standard, body).Data()
	daytona.post(feedstest.Sign("daytona", body, ago(6*time.Minute)), body).Refused(http.StatusUnauthorized)
	daytona.post(feedstest.Sign("daytona", body, ago(-6*time.Minute)), body).Refused(http.StatusUnauthorized)
	require.Contains(t, daytona.status().Failures[0].Cause, "check this server's clock")
}

func TestAnUnreadableDeliveryIsKeptForAdminsAndLosesNothingElse(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		p := m.connectFeed("e2b")
		for i := range feed.UnreadableKept + 1 {
			p.postSigned(fmt.Sprint("\x00\xff", i, strings.Repeat("é", 10_000))).Data()
		}
		partial := e2bPayload("killed", 60, e2bExecution(0, 60).with("sandbox_metadata", "<b>")).with("timestamp", "soon")
		require.Len(t, p.deliver(partial), 2)
		require.Len(t, p.deliver(partial), 2)
		m.shows("box", runFields("stopped", 60, 0.1656))

		failures := p.status().Failures
		require.Len(t, failures, feed.UnreadableKept)
		require.Regexp(t, "^timestamp: .*; event_data.sandbox_metadata: ", failures[0].Cause)
		require.Equal(t, "the body is not a JSON object", failures[1].Cause, "a repeat is kept once")
		require.True(t, failures[1].Truncated)
		require.LessOrEqual(t, len(failures[1].Body), 16<<10)

		member := m.SignedIn(account.Member)
		require.NotContains(t, member.Get(feedsPath).Body, "soon")
		require.NotContains(t, member.Get(sandboxSetupPath).Body, "soon")
		require.Zero(t, member.Get(sandboxSetupPath).Page(http.StatusOK).Find("input[name=secret]").Length())

		fromTheFuture := e2bPayload("killed", 600, e2bExecution(170, 600)).with("sandbox_id", "early")
		require.Len(t, p.deliver(fromTheFuture), 1)
		m.shows("early", fields{"state": "running"})
	})
}

func TestAFeedsSecretIsCheckedAuditedAndNeverShown(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		require.Regexp(t, "provider: .*secret: ", admin.Put(feedsPath, fields{"provider": "modal", "secret": " "}).Refused(http.StatusBadRequest))
		require.Contains(t, admin.Put(feedsPath, fields{"provider": "Daytona", "secret": "dtn_key"}).Refused(http.StatusBadRequest), "whsec_")
		page := admin.Post(sandboxSetupPath, url.Values{"provider": {"daytona"}, "secret": {"dtn_key"}}).Page(http.StatusUnprocessableEntity)
		require.Equal(t, "daytona-secret", page.Find("[aria-invalid]").AttrOr("id", ""))

		m.connectFeed("daytona")
		m.connectFeed("daytona")
		changes, err := m.Audit.Latest(t.Context(), m.Caller(apptest.Org, account.Owner), "sandboxes", 10)
		require.NoError(t, err)
		require.Len(t, changes, 1, "saving the same secret changes nothing")
		require.NotContains(t, fmt.Sprint(changes)+admin.Get(feedsPath).Body+admin.Get(sandboxSetupPath).Body, feedstest.Secret)
	})
}

func TestTheLastDeliveryIsWrittenOnceAMinuteAndOutlastsARestart(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		p := m.connectFeed("e2b")
		for _, seconds := range []time.Duration{0, 70, 80} {
			m.SetNow(noon.Add(seconds * time.Second))
			p.deliver(e2bPayload("created", 0, nil))
			m.send([]fields{started("modal", "own", noon)})
		}

		p.team = m.restarted()
		require.Equal(t, noon.Add(70*time.Second), p.status().LastDeliveryAt)
		clientAt, err := p.Feeds.ClientDeliveredAt(t.Context(), m.Caller(apptest.Org, account.Owner))
		require.NoError(t, err)
		require.Equal(t, noon.Add(70*time.Second), clientAt)
	})
}

func TestADeliveryIsStoredThoughItsSenderHangsUp(t *testing.T) {
	m := newTeam(t)
	p := m.connectFeed("e2b")
	source, _, err := m.Feeds.Find(t.Context(), feed.Key{OrgID: m.Caller(apptest.Org, account.Owner).Org.ID, Provider: feed.E2B})
	require.NoError(t, err)

	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	start := sandbox.Event{Key: sandbox.Key{Provider: "e2b", ID: "box"}, Type: sandbox.EventStarted, At: noon}
	_, err = m.Feeds.Record(gone, source, feed.Delivery{Events: []sandbox.Event{start}, Problems: []string{"a field is odd"}})
	require.NoError(t, err)
	m.shows("box", fields{"state": "running"})
	require.Len(t, p.status().Failures, 1)
}

func TestADeliveryThatCannotBeStoredIsNotAcknowledged(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		p := m.connectFeed("daytona")
		for _, table := range []string{"sandbox_events", "sandbox_unreadable_deliveries"} {
			require.NoError(t, db.Exec(t.Context(), m.DB, "break a table", "ALTER TABLE "+table+" RENAME TO broken_"+table))
		}
		for _, state := range []string{"started", "dozing"} {
			body, err := json.Marshal(daytonaPayload("creating", state, 0))
			require.NoError(t, err)
			p.postSigned(string(body)).Refused(http.StatusInternalServerError)
		}
	})
}
