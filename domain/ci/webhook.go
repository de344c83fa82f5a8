package ci

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

const maxSecretBytes = 256

var errBadSignature = domain.Errorf(domain.CodeUnauthenticated,
	"X-Hub-Signature-256 does not match. Give the webhook the address and the secret from AutoPilot's CI setup page.")

// Webhook is how an organization's job reports arrive.
type Webhook struct {
	HasSecret   bool
	LastEvent   string
	DeliveredAt time.Time // zero until a delivery has been accepted
	ReportedAt  time.Time // zero until one has told of a job
}

// Webhook returns the state of the organization's webhook.
func (s *Service) Webhook(ctx context.Context, caller account.Caller) (Webhook, error) {
	return view(ctx, s, caller, func(r Reader) (Webhook, error) { return r.Webhook(ctx) })
}

// SetSecret replaces the secret that deliveries are signed with.
func (s *Service) SetSecret(ctx context.Context, caller account.Caller, secret string) error {
	return s.edit(ctx, caller, Level{}, func(e *editor) error {
		if strings.TrimSpace(secret) == "" || len(secret) > maxSecretBytes || !domain.IsValidText(secret) {
			return domain.Invalid("secret", "must be 1 to %d bytes of text", maxSecretBytes)
		}
		if err := e.SaveSecret(ctx, secret); err != nil {
			return err
		}
		return e.record(ctx, "GitHub webhook", nil, map[string]string{"secret": "a new one"})
	})
}

// Receive checks a delivery's signature and stores what it says, before it returns.
// It calls readBody only for an organization that has a secret.
func (s *Service) Receive(ctx context.Context, orgID, event, signature string, readBody func() ([]byte, error)) (recorded bool, err error) {
	orgID = domain.Normalize(orgID)
	event = domain.Truncate(domain.Normalize(event), 64)
	body, err := s.authenticate(ctx, orgID, signature, readBody)
	if err != nil {
		return false, err
	}
	var d delivery
	if event == eventJob || event == eventRun {
		if err := domain.DecodeJSON(payloadOf(body), &d); err != nil {
			return false, err
		}
	}
	key, recorded := d.runKey(event)
	book := s.prices.CurrentBook(ctx)
	return recorded, s.store.Update(ctx, orgID, func(l Ledger) error {
		if err := l.NoteDelivery(ctx, event, s.clock(), recorded && event == eventJob); err != nil || !recorded {
			return err
		}
		own, err := l.OwnRunners(ctx)
		if err != nil {
			return err
		}
		return d.store(ctx, l, NewCatalog(book, own), event, key)
	})
}

func (s *Service) authenticate(ctx context.Context, orgID, signature string, readBody func() ([]byte, error)) ([]byte, error) {
	secret, err := s.store.Secret(ctx, orgID)
	if err != nil {
		return nil, err
	}
	if secret == "" {
		return nil, errBadSignature
	}
	body, err := readBody()
	if err == nil && !hmac.Equal([]byte(domain.Normalize(signature)), []byte(Sign(secret, body))) {
		err = errBadSignature
	}
	return body, err
}

// Sign returns the X-Hub-Signature-256 of a body.
func Sign(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// payloadOf undoes the form encoding that GitHub selects by default.
func payloadOf(body []byte) []byte {
	if !bytes.HasPrefix(body, []byte("payload=")) {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // what cannot be read is then refused as JSON
	return []byte(form.Get("payload"))
}

func (d delivery) store(ctx context.Context, l Ledger, catalog *Catalog, event string, key RunKey) error {
	run, err := l.Run(ctx, key)
	if err != nil {
		return err
	}
	before := run.Jobs
	if event == eventJob {
		run = run.withReport(d.report(catalog), domain.Truncate(d.Job.WorkflowName, maxNameBytes))
	} else {
		run = d.withRunEvent(run)
		if err := l.SaveRun(ctx, run); err != nil {
			return err
		}
	}
	if err := l.NoteLevel(ctx, Level{Repository: key.Repository, WorkflowPath: cleanWorkflowPath(run.WorkflowPath)}, d.Repository.Private); err != nil {
		return err
	}
	return record(ctx, l, catalog, run, before)
}
