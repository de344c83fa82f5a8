package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/handlers"
)

const ratesAPI = sandboxesAPI + "/autopilot/rates"

// pricesTeam is an organization's owner who works on the Prices page.
type pricesTeam struct {
	sandboxTeam
}

func newPricesTeam(t *testing.T) pricesTeam {
	return pricesTeam{sandboxTeam: newSandboxTeam(t)}
}

// report sends a run that started at 09:00 today. machine holds further JSON fields of its start, or nothing.
func (m pricesTeam) report(provider, id, machine string, length time.Duration) {
	start := time.Date(2026, time.November, 20, 9, 0, 0, 0, time.UTC)
	if machine != "" {
		machine = "," + machine
	}
	m.Post(sandboxesAPI+"/events", fmt.Sprintf(`{"events":[
		{"type":"started","provider":%[1]q,"sandbox_id":%[2]q,"at":%[3]q%[5]s},
		{"type":"stopped","provider":%[1]q,"sandbox_id":%[2]q,"at":%[4]q}]}`,
		provider, id, start.Format(time.RFC3339), start.Add(length).Format(time.RFC3339), machine)).Data()
}

// costs waits for any repricing, and returns each sandbox's cost in dollars or "unpriced".
func (m pricesTeam) costs() map[string]string {
	require.EventuallyWithT(m.t, func(c *assert.CollectT) {
		assert.Empty(c, m.Get(ratesAPI).Data()["repricing"])
	}, time.Minute, 10*time.Millisecond)

	var history struct {
		Sandboxes []struct {
			ID   string         `json:"sandbox_id"`
			Cost *pricing.Money `json:"estimated_cost_usd"`
		}
	}
	m.Get(sandboxesAPI + "/autopilot/history").Into(&history)
	costs := map[string]string{}
	for _, run := range history.Sandboxes {
		costs[run.ID] = "unpriced"
		if run.Cost != nil {
			costs[run.ID] = run.Cost.String()
		}
	}
	return costs
}

// submitForm posts a form as a browser would, after typing the given names and values.
func (m pricesTeam) submitForm(form *goquery.Selection, typed ...string) apptest.Response {
	require.Equal(m.t, 1, form.Length(), "forms found")
	values := url.Values{}
	for _, field := range form.Find("input, textarea, select").EachIter() {
		name := field.AttrOr("name", "")
		switch {
		case field.Is("textarea"):
			values.Set(name, strings.ReplaceAll(field.Text(), "\n", "\r\n"))
		case field.Is("select"):
			values.Set(name, field.Find("option[selected]").AttrOr("value", ""))
		case !field.Is("[type=radio], [type=checkbox]") || field.Is("[checked]"):
			values.Set(name, field.AttrOr("value", ""))
		}
	}
	for pair := range slices.Chunk(typed, 2) {
		require.Positive(m.t, form.Find("[name="+pair[0]+"]").Length(), "the form has no field %s", pair[0])
		values.Set(pair[0], pair[1])
	}
	return m.Post(form.AttrOr("action", ""), values)
}

func (m pricesTeam) saveForm(form *goquery.Selection, typed ...string) {
	response := m.submitForm(form, typed...)
	require.Equal(m.t, http.StatusSeeOther, response.Status, response.Body)
}

func (m pricesTeam) rateForm(provider string) *goquery.Selection {
	return m.page("/settings/prices?edit=" + url.QueryEscape(provider)).Find("#rate form")
}

// followLink opens the one link in part that has the given text.
func (m pricesTeam) followLink(part *goquery.Selection, text string) *goquery.Document {
	link := part.Find(fmt.Sprintf("a:contains(%q)", text))
	require.Equal(m.t, 1, link.Length(), "links named %s", text)
	path, _, _ := strings.Cut(link.AttrOr("href", ""), "#")
	return m.page(path)
}

func (m pricesTeam) savedRate() map[string]any {
	var answer struct{ Rates []map[string]any }
	m.Get(ratesAPI).Into(&answer)
	require.Len(m.t, answer.Rates, 1)
	return answer.Rates[0]
}

func TestAnOwnPriceCostsTheSameByFormAndByAPI(t *testing.T) {
	m := newPricesTeam(t)
	run := func(id string) {
		m.report("vercel", id, `"size_class":"xs"`, 10*time.Second)
		require.Equal(t, http.StatusSeeOther, m.Post("/settings/prices/remove", url.Values{"provider": {"vercel"}}).Status)
	}

	m.Put(ratesAPI, `{"provider":"vercel","usd_per_vcpu_hour":0.1,"usd_per_gib_hour":0.02,"billing_increment_ms":1000}`).Data()
	run("api")
	m.saveForm(m.rateForm("vercel"), "usd_per_vcpu_hour", "$0.10", "usd_per_gib_hour", " 0.02 ", "billing_increment_ms", "1000")
	run("form")
	m.Post("/settings/prices/own", url.Values{
		"provider": {" Vercel sandbox "}, "usd_per_vcpu_hour": {"0.1"}, "usd_per_gib_hour": {"0.02"}, "billing_increment_ms": {"1000"},
	})
	run("old form")
	m.saveForm(m.rateForm("vercel"), "usd_per_vcpu_hour", "0.1", "usd_per_gib_hour", "0.02")
	run("listed step")

	require.Equal(t, map[string]string{
		"api": "0.000333333", "form": "0.000333333", "old form": "0.000333333", "listed step": "0.002",
	}, m.costs())
	require.NotContains(t, m.page("/settings/prices").Text(), "Own price")
}

func TestTheRateFormShowsWhatIsSavedAndChangesOnlyWhatWasTyped(t *testing.T) {
	m := newPricesTeam(t)
	m.Put(ratesAPI, `{"provider":"vercel","discount_percent":12.5,"cpu_busy_percent":25,"usd_per_vcpu_hour":0.1,"usd_per_gib_hour":0,
		"billing_increment_ms":500,"minimum_billed_ms":30000,"min_mib_per_vcpu":1024,"max_vcpus":8,"default_size":{"vcpus":0.5,"memory_mib":512},
		"gpus":{"H100":3.5,"RTX 4090":0.00005},"gpu_includes_machine":false,"machine_prices":{"32 vcpu, 64 gib":2,"a=b":1},
		"start_time_ms":300,"note":"Contract 7","as_of":"2026-01-05"}`).Data()
	want := m.savedRate()

	form := m.rateForm("Vercel Sandbox")
	for name, value := range map[string]string{
		"discount_percent": "12.5", "cpu_busy_percent": "25", "usd_per_vcpu_hour": "0.1", "usd_per_gib_hour": "0",
		"billing_increment_ms": "500", "minimum_billed_ms": "30000", "min_mib_per_vcpu": "1024", "max_vcpus": "8",
		"default_vcpus": "0.5", "default_memory_mib": "512",
	} {
		assert.Equal(t, value, form.Find("#"+name).AttrOr("value", ""), name)
	}
	assert.Equal(t, "H100 = 3.5\nRTX 4090 = 0.00005\n", form.Find("#gpus").Text())

	m.saveForm(form)
	require.Equal(t, want, m.savedRate())

	m.saveForm(m.rateForm("vercel"), "discount_percent", "20 %", "cpu_busy_percent", "")
	want["discount_percent"] = 20.0
	delete(want, "cpu_busy_percent")
	require.Equal(t, want, m.savedRate())

	m.Post("/settings/prices/rate", url.Values{"provider": {"vercel"}, "discount_percent": {"30"}})
	want["discount_percent"] = 30.0
	require.Equal(t, want, m.savedRate())
}

func TestEachFormOfTheFirstReleaseReplacesTheDiscountAndTheOwnPrice(t *testing.T) {
	m := newPricesTeam(t)
	m.Put(ratesAPI, `{"provider":"modal","gpus":{"H100":3.5},"machine_prices":{"huge":2}}`).Data()
	discount := url.Values{"provider": {"modal"}, "discount_percent": {"20"}}

	m.Post("/settings/prices/discount", discount)
	discounted := m.savedRate()
	require.Equal(t, 20.0, discounted["discount_percent"])
	require.Len(t, discounted["gpus"], 1)
	require.Len(t, discounted["machine_prices"], 1)

	m.Post("/settings/prices/own", url.Values{"provider": {"modal"}, "usd_per_vcpu_hour": {"0.1"}, "usd_per_gib_hour": {"0.02"}})
	require.Contains(t, m.page("/settings/prices").Text(), "It replaces any earlier discount or own price")
	m.report("modal", "own", `"size_class":"md"`, time.Hour)
	require.Equal(t, map[string]string{"own": "0.28"}, m.costs())

	m.Post("/settings/prices/discount", discount)
	require.Equal(t, discounted, m.savedRate())
}

func TestTheFormsOfTheFirstReleaseKeepHowBusyTheCPUIs(t *testing.T) {
	m := newPricesTeam(t)
	m.Put(ratesAPI, `{"provider":"vercel","cpu_busy_percent":25}`).Data()

	m.Post("/settings/prices/own", url.Values{"provider": {"vercel"}, "usd_per_vcpu_hour": {"0.1"}, "usd_per_gib_hour": {"0.02"}})
	require.Subset(t, m.savedRate(), map[string]any{"usd_per_vcpu_hour": 0.1, "cpu_busy_percent": 25.0})

	m.Post("/settings/prices/discount", url.Values{"provider": {"vercel"}, "discount_percent": {"20"}})
	require.Subset(t, m.savedRate(), map[string]any{"discount_percent": 20.0, "cpu_busy_percent": 25.0})
}

func TestPlansAreKeptUntilTheyAreRemovedOnPurpose(t *testing.T) {
	m := newPricesTeam(t)
	m.Put(ratesAPI, `{"provider":"rack","billing_increment_ms":1000,
		"plans":[{"name":"small","vcpus":2,"memory_mib":4096,"usd_per_hour":0.5}]}`).Data()
	m.saveForm(m.rateForm("rack"), "discount_percent", "10")
	m.report("rack", "plan", `"size_class":"md"`, time.Hour)

	unitPrices := []string{"usd_per_vcpu_hour", "0.1", "usd_per_gib_hour", "0"}
	refused := m.submitForm(m.rateForm("rack"), unitPrices...).Page(http.StatusUnprocessableEntity)
	require.Contains(t, refused.Find("#usd_per_vcpu_hour-problem").Text(), "fixed plans")
	m.saveForm(refused.Find("#rate form"), "remove_plans", "true")
	m.report("rack", "units", `"size_class":"md"`, time.Hour)

	require.Equal(t, map[string]string{"plan": "0.45", "units": "0.18"}, m.costs())
}

func TestGPUPricesAsPeopleTypeThem(t *testing.T) {
	m := newPricesTeam(t)
	for _, typed := range []string{"H100 = 3.5", "\r\n H100=$3.50 \r\n\r\n", "H100: $ 3.5", "H100\t3.50"} {
		m.saveForm(m.rateForm("e2b"), "gpus", typed)
		assert.Equal(t, map[string]any{"H100": 3.5}, m.savedRate()["gpus"], typed)
	}
	for typed, cause := range map[string]string{
		"H100 = 3,50":        "has a comma",
		"H100 = cheap":       "must be a number",
		"RTX 4090":           "needs a name and a price",
		"H100:2":             "needs a name and a price",
		"H100:2 = 7":         "with no count",
		"H100 = -1":          "The price of H100 must be from 0",
		"H100 = 1\nH100 = 2": "listed twice",
		"H100 = 1\nh100 = 2": "the same type",
	} {
		page := m.submitForm(m.rateForm("e2b"), "gpus", typed).Page(http.StatusUnprocessableEntity)
		assert.Contains(t, page.Find("#gpus-problem").Text(), cause, typed)
		assert.Equal(t, typed, page.Find("#gpus").Text())
	}
}

func TestRemovingARateCanRestorePastCostsThenOrLater(t *testing.T) {
	for _, choice := range []string{"own_rate", "none"} {
		t.Run(choice, func(t *testing.T) {
			m := newPricesTeam(t)
			for _, provider := range []string{"daytona", "my rack"} {
				m.report(provider, provider, `"size_class":"md"`, time.Hour)
			}
			past := []string{"reprice", "all", "reprice_since", "2026-11-01"}
			m.saveForm(m.rateForm("daytona"), append(past, "discount_percent", "50%")...)
			m.saveForm(m.rateForm("my rack"), append(past, "usd_per_vcpu_hour", "0.02", "usd_per_gib_hour", "0.005")...)
			repriced := map[string]string{"daytona": "0.0828", "my rack": "0.06"}
			require.Equal(t, repriced, m.costs())

			for range 2 {
				row := m.page("/settings/prices").Find(`section[aria-label="Your rates"] tbody tr`).First()
				m.saveForm(m.followLink(row, "Remove").Find("main form"), "reprice", choice)
			}
			if choice == "none" {
				require.Equal(t, repriced, m.costs())
				form := m.followLink(m.page("/settings/prices").Selection, "Reprice past runs").Find("main form")
				require.Equal(t, 1, form.Find(`option[value="my rack"]`).Length())
				m.saveForm(form, "provider", "daytona")
				m.saveForm(form, "provider", "my rack")
			}
			require.Equal(t, map[string]string{"daytona": "0.1656", "my rack": "unpriced"}, m.costs())
		})
	}
}

func TestThePriceTableSaysWhatItAssumes(t *testing.T) {
	m := newPricesTeam(t)
	vercel := func() *goquery.Selection {
		return m.page("/settings/prices").Find(`section[aria-label="Sandbox providers"] tbody:contains("Vercel Sandbox")`)
	}
	require.Contains(t, shown(vercel()), "up to $0.3408")
	m.saveForm(m.followLink(vercel(), "Set how busy").Find("#rate form"), "cpu_busy_percent", "25%")
	require.Contains(t, shown(vercel()), "$0.1488")
	require.Contains(t, shown(vercel()), "25% busy")
	require.NotContains(t, shown(vercel()), "up to")
	require.Zero(t, m.rateForm("daytona").Find("#cpu_busy_percent").Length())

	m.saveForm(m.rateForm("northflank"), "gpus", "h100 = 2", "discount_percent", "50")
	gpus := shown(m.page("/settings/prices").Find(`section[aria-label="GPUs"] tr:contains("Northflank")`))
	for _, text := range []string{"h100 $1.0000 (yours)", "L4 $0.4000", "Second-hand", "are included", "northflank.com/pricing"} {
		assert.Contains(t, gpus, text)
	}
	require.NotContains(t, gpus, "H100")
}

func TestTheCPUSettingShowsTheMeasuredMedian(t *testing.T) {
	m := newPricesTeam(t)
	for i := range 20 {
		m.Post(sandboxesAPI+"/events", fmt.Sprintf(`{"events":[
			{"type":"started","provider":"vercel","sandbox_id":"%[1]d","at":"2026-11-20T09:00:00Z","size_class":"md"},
			{"type":"stopped","provider":"vercel","sandbox_id":"%[1]d","at":"2026-11-20T09:10:00Z","active_cpu_ms":120000}]}`, i)).Data()
	}
	m.Put(sandboxesAPI+"/autopilot/settings", `{"own_measurements":true}`).Data()
	require.Contains(t, m.rateForm("vercel").Find("#cpu_busy_percent-hint").Text(), "now 10%")
}

func TestAMemberCanReadARateAndSeesNoForm(t *testing.T) {
	m := newPricesTeam(t)
	m.report("mystery", "a", "", time.Hour)
	m.saveForm(m.rateForm("modal"), "discount_percent", "20", "gpus", "H100 = 3.5")

	member := m.server.SignedIn(account.Member)
	page := member.Get("/settings/prices?edit=modal").Page(http.StatusOK)
	require.Contains(t, page.Find("#rate").Text(), "H100 at $3.50")
	require.Contains(t, page.Find("#unpriced").Text(), "There are no prices for mystery")
	require.Zero(t, page.Find("main form").Length())
	for _, form := range []string{"rate", "machine", "remove", "reprice", "own", "discount"} {
		assert.Equal(t, http.StatusForbidden, member.Post("/settings/prices/"+form, url.Values{"provider": {"modal"}}).Status, form)
	}
}

func TestARefusedPriceKeepsWhatWasTypedAndMarksEveryBadField(t *testing.T) {
	m := newSandboxTeam(t)
	form := url.Values{"provider": {""}, "usd_per_vcpu_hour": {"0,04"}, "usd_per_gib_hour": {"-1"}, "default_vcpus": {"2"}, "reprice_since": {"soon"}}
	page := m.Post("/settings/prices/own", form).Page(http.StatusUnprocessableEntity)

	var marked []string
	for _, field := range page.Find(`[aria-invalid="true"]`).EachIter() {
		name := field.AttrOr("name", "")
		require.Equal(t, form.Get(name), field.AttrOr("value", ""))
		marked = append(marked, name)
	}
	require.Equal(t, []string{"provider", "usd_per_vcpu_hour", "usd_per_gib_hour", "default_vcpus", "default_memory_mib", "reprice_since"}, marked)
	require.Contains(t, page.Find("#usd_per_vcpu_hour-problem").Text(), "comma")
	require.Empty(t, m.Get(sandboxesAPI + "/autopilot/rates").Data()["rates"])
}

func TestThePricesPageFollowsARepricingToItsEnd(t *testing.T) {
	// No background work runs until Start, so the repricing waits to be looked at.
	product, err := app.New(t.Context(), dbtest.SQLite(t), time.Now)
	require.NoError(t, err)
	defer product.Close()
	handler, err := product.Handler(t.Context(), handlers.Config{})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()
	user := account.NewUser{Email: "owner@example.com", Password: apptest.Password, Org: apptest.Org}
	_, err = product.Accounts.Operator.AddUser(t.Context(), user, string(account.Owner))
	require.NoError(t, err)
	owner := apptest.NewClient(t, server.URL).SignIn(user.Email, user.Password)

	owner.Post("/settings/prices/discount", url.Values{"provider": {"modal"}, "discount_percent": {"20"}, "reprice_since": {"2025-03-01"}})
	owner.Post("/settings/prices/reprice", url.Values{"provider": {"e2b"}, "reprice": {"unpriced"}})
	progress := owner.Get("/settings/prices").Page(http.StatusOK).Find("[hx-trigger]")
	require.Contains(t, shown(progress), "Repricing Modal since Mar 1, 2025: 0% of the period is done.")
	require.Contains(t, shown(progress), "Pricing the unpriced runs on E2B, starting with the oldest.")

	product.Start()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, owner.Get(progress.AttrOr("hx-get", "")).Body, "Repricing has finished.")
	}, time.Minute, 10*time.Millisecond)
}
