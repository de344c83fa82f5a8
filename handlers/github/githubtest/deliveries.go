package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"time"

	"autopilot/domain/ci/citest"
)

var webhookClient = &http.Client{
	Timeout:       10 * time.Second, // as long as GitHub waits
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// InstallationEvent is the delivery that says what happened to an App's installation, such as "created" or "deleted".
func (s *Server) InstallationEvent(app *App, action string) citest.Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()

	installation := s.describeInstallation(site{web: s.URL, api: s.APIURL}, app)
	body, _ := json.Marshal(object{"action": action, "installation": installation}) // text and numbers cannot fail
	return citest.Delivery{Event: "installation", Body: body}
}

// Deliver sends a delivery to an App's webhook, signed with its secret. It calls nothing but a loopback address.
func (a *App) Deliver(delivery citest.Delivery) (status int, err error) {
	hook := a.Manifest.HookAttributes
	if hook.URL == "" || (hook.Active != nil && !*hook.Active) {
		return 0, errors.New("the App has no active webhook")
	}
	request, err := http.NewRequest(http.MethodPost, hook.URL, bytes.NewReader(delivery.Body))
	if err != nil {
		return 0, err
	}
	if address, err := netip.ParseAddr(request.URL.Hostname()); err != nil || !address.IsLoopback() {
		return 0, fmt.Errorf("%s is not a loopback address", request.URL.Host)
	}

	mac := hmac.New(sha256.New, []byte(a.WebhookSecret))
	mac.Write(delivery.Body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", delivery.Event)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))

	response, err := webhookClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
