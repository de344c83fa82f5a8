package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"autopilot/domain"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
)

const (
	// apiKeyVariable has no flag, since other users of a machine can read a command line.
	apiKeyVariable = "AUTOPILOT_API_KEY"
	callTimeout    = 2 * time.Minute
	maxAnswerBytes = 256 << 20
)

// errNoAnswer is a call that the server may or may not have acted on.
var errNoAnswer = errors.New("no answer from AutoPilot")

// serverFlag is embedded by the commands that call a server's API.
type serverFlag struct {
	URL serverURL `required:"" placeholder:"URL" help:"The server's address, such as https://autopilot.example.com."`
}

// serverURL is a flag that holds a server's address, which may have a path. It has no trailing slash.
type serverURL string

func (s *serverURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.TrimSpace(string(text)))
	// The text is not shown, since it may have a password in it.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return errors.New("must be http:// or https://, a host and perhaps a path, such as https://autopilot.example.com")
	}
	*s = serverURL(u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/"))
	return nil
}

// call sends a request to a route of the key's organization, and decodes the answer's data. A refusal is a domain.Error.
func (f serverFlag) call(ctx context.Context, method, route string, body []byte, data any) error {
	key := strings.TrimSpace(os.Getenv(apiKeyVariable))
	if key == "" || strings.ContainsFunc(key, unicode.IsSpace) {
		return fmt.Errorf("set %s to one API key: with settings:write to apply, or with focus:read to export and diff", apiKeyVariable)
	}
	request, err := http.NewRequestWithContext(ctx, method, string(f.URL)+api.TenantPath+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set(auth.KeyHeader, key)
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/yaml")
	}

	// Following a redirect would hand the key to wherever it leads.
	client := http.Client{Timeout: callTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	defer response.Body.Close()
	return f.readAnswer(response, data)
}

func (f serverFlag) readAnswer(response *http.Response, data any) error {
	if target, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		return fmt.Errorf("%s redirects to %s://%s%s, and the key is never sent across a redirect; give --url the server's own address",
			f.URL, target.Scheme, target.Host, target.EscapedPath())
	}

	answer := struct {
		api.Failure
		Data any `json:"data"`
	}{Data: data}
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes))
	decoder.UseNumber()
	err := decoder.Decode(&answer)

	switch {
	case err == nil && answer.Status == "success" && response.StatusCode == http.StatusOK:
		return nil
	case err != nil || answer.Code == "":
		return fmt.Errorf("%w: %s sent status %d and something else; check --url, and any proxy in between", errNoAnswer, f.URL, response.StatusCode)
	case answer.Code == domain.CodeNotFound:
		return fmt.Errorf("%s has no settings as code; check the path in --url, and that the server is as new as this command", f.URL)
	case response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", errNoAnswer, answer.Message)
	default:
		return &domain.Error{Code: answer.Code, Message: answer.Message}
	}
}
