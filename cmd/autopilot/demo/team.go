package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
)

// team is the admins besides the owner, so that the audit log has more than one author.
type team struct {
	platform, finance account.Caller
}

// AddOwner adds the owner and their organization, dated before the history that Fill records up to end.
func AddOwner(ctx context.Context, database *db.DB, user account.NewUser, end time.Time) (account.Caller, error) {
	return addUser(ctx, database, user, account.Owner, end.Add(-history-26*time.Hour))
}

func addTeam(ctx context.Context, database *db.DB, owner account.Caller, end time.Time) (team, error) {
	add := func(email string, before time.Duration) (account.Caller, error) {
		user := account.NewUser{Email: email, Password: rand.Text(), Org: owner.Org.Name}
		return addUser(ctx, database, user, account.Admin, end.Add(-history-before))
	}
	platform, platformErr := add("platform@example.com", 25*time.Hour+41*time.Minute)
	finance, financeErr := add("finance@example.com", 3*time.Hour+17*time.Minute)
	return team{platform: platform, finance: finance}, errors.Join(platformErr, financeErr)
}

func addUser(ctx context.Context, database *db.DB, user account.NewUser, role account.Role, at time.Time) (account.Caller, error) {
	then, err := app.New(ctx, database, func() time.Time { return at })
	if err != nil {
		return account.Caller{}, err
	}
	defer then.Close()
	if _, err := then.Accounts.Operator.AddUser(ctx, user, string(role)); err != nil {
		return account.Caller{}, err
	}
	return then.Accounts.Operator.ActAs(ctx, user.Email, user.Org)
}

// generateAuditLog adds what the log would hold besides the settings and closings of the other parts.
func (g *generator) generateAuditLog(ctx context.Context, t team) error {
	return errors.Join(g.voidLoadTest(ctx, t.platform), g.addKeys(ctx, t), g.recordSignIns(ctx, t))
}

// addKeys gives the keys page a personal key, and one that is soon to expire. Their secrets are shown to nobody.
func (g *generator) addKeys(ctx context.Context, t team) error {
	g.setClock(g.end.Add(-20*day - 3*time.Hour))
	_, personalErr := g.Accounts.Keys.Create(ctx, t.finance, account.NewKey{Name: "Month-end spreadsheet", Scopes: []string{string(account.ScopeRead)}})

	g.setClock(g.end.Add(-9*day - 6*time.Hour))
	_, expiringErr := g.Accounts.Keys.Create(ctx, t.platform, account.NewKey{
		Name:            "Terraform",
		Scopes:          []string{string(account.ScopeSettingsWrite)},
		ForOrganization: true,
		Expires:         g.end.Add(10 * day).Format(time.DateOnly),
	})
	return errors.Join(personalErr, expiringErr)
}

// voidLoadTest adds a sandbox that no customer should pay for, and voids it.
func (g *generator) voidLoadTest(ctx context.Context, admin account.Caller) error {
	run := &life{provider: "e2b", id: "load-test-7f3a", at: g.end.Add(-3*day - 5*time.Hour), end: g.end}
	run.report(sandbox.EventStarted)["metadata"] = object{"customer": customers[1]}
	run.wait(2 * time.Hour)
	run.report(sandbox.EventStopped)

	g.setClock(run.at.Add(g.around(40*time.Minute, 0.2)))
	if err := g.ingest(ctx, run.events); err != nil {
		return err
	}
	return g.Sandboxes.SetVoided(ctx, admin, sandbox.Key{Provider: run.provider, ID: run.id}, true)
}

// recordSignIns writes to the log directly, since checking this many passwords would take seconds.
func (g *generator) recordSignIns(ctx context.Context, t team) error {
	people := []account.Caller{g.owner, t.platform, t.finance}
	addresses := []string{"203.0.113.24", "198.51.100.7", "2001:db8:4c1::52"} // from the ranges that are kept for examples

	var changes []audit.Change
	record := func(person int, at time.Time, by, event string) {
		change := audit.Change{OrgID: g.owner.Org.ID, Area: audit.SignIns, At: at, By: by, Subject: "Account " + people[person].Name(), From: audit.Unset}
		address, what := change, change
		address.Field, address.To = "address", string(asJSON(addresses[person]))
		what.Field, what.To = "event", string(asJSON(event))
		changes = append(changes, address, what)
	}
	for from := g.end.Add(-history); from.Before(g.end); from = from.Add(day) {
		for _, at := range g.arrivals(from, 0.05) {
			person := g.evenIndex(len(people))
			if g.IntN(8) == 0 {
				record(person, at.Add(-g.around(9*time.Second, 0.3)), audit.NotSignedIn, "wrong_password")
			}
			record(person, at, people[person].Name(), "signed_in_with_password")
		}
	}
	return g.DB.Write(ctx, func(tx db.Tx) error { return auditstore.Insert(ctx, tx, changes) })
}
