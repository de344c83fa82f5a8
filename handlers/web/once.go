package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/idempotency"
	"autopilot/handlers/auth"
	"autopilot/views/ui"
)

// Guarded returns the middleware of routes that take forms, around the guard that decides who may use them.
//
// A form is read whole before anything acts on it. It then acts once, and a repeat gets the first response again. The forms
// of one organization run one at a time, so that no other form comes between a handler's Merge and its save.
func (s Site) Guarded(guard echo.MiddlewareFunc) []echo.MiddlewareFunc {
	return []echo.MiddlewareFunc{s.replayIfRefused, guard, s.actOnce(guard, organizationLock)}
}

// GuardedUnlocked is Guarded for forms that change nothing that another form shows. They neither wait for the organization's
// forms nor hold them up.
func (s Site) GuardedUnlocked(guard echo.MiddlewareFunc) []echo.MiddlewareFunc {
	return []echo.MiddlewareFunc{s.replayIfRefused, guard, s.actOnce(guard, ownLock)}
}

// isWholeForm is false for an upload, which is too large to read first and too slow to hold the organization's lock.
// Its handler must be safe to run twice, and beside any other form.
func isWholeForm(c echo.Context) bool {
	return c.Request().Method == http.MethodPost && !IsUpload(c)
}

// formLock names the lock that a form holds while it acts.
type formLock func(echo.Context) string

func organizationLock(c echo.Context) string {
	return cmp.Or(auth.Caller(c).Org.ID, ownLock(c)) // an invitation or setup link has no caller yet
}

func ownLock(echo.Context) string {
	return rand.Text()
}

// submissionKey identifies one sending of a form. The same page with other values typed in is another.
func submissionKey(c echo.Context, form ui.Form) idempotency.Key {
	// A request that no page of ours made has no token, and is never taken for a repeat.
	token := cmp.Or(form.Get(ui.TokenField), rand.Text())
	return idempotency.NewKey(token + " " + c.Request().URL.Path + " " + form.Values.Encode())
}

func (s Site) actOnce(guard echo.MiddlewareFunc, lock formLock) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			if !isWholeForm(c) {
				return next(c)
			}
			// The guard runs again, since the caller's role or organization may have changed while the form waited its turn.
			return s.submit(c, lock(c), guard(next))
		}
	}
}

func (s Site) submit(c echo.Context, lock string, handle echo.HandlerFunc) error {
	request := c.Request()
	form, err := postedForm(c)
	if err != nil {
		return err
	}

	submission := idempotency.Request{Key: submissionKey(c, form), Lock: lock, Timeout: s.FormTimeout}
	earlier, err := s.Requests.Do(request.Context(), submission, func(ctx context.Context) ([]byte, error) {
		c.SetRequest(request.WithContext(ctx))
		defer c.SetRequest(request)
		return recordResponse(c, handle)
	})
	switch {
	case earlier != nil:
		return decodeResponse(earlier).send(c)
	case err != nil && c.Response().Committed:
		// The form has acted and been answered, which matters more than that a repeat would be recognized.
		slog.WarnContext(request.Context(), "could not record a form's response", "route", c.Path(), "error", err)
		return nil
	default:
		return err
	}
}

// replayIfRefused answers a repeat whose first sending took away the right to send it, as joining uses up an invitation and
// leaving ends a membership. Only a redirect is replayed here, since a page may hold a secret.
func (s Site) replayIfRefused(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		refusal := next(c)
		if refusal == nil || !isWholeForm(c) || c.Response().Committed {
			return refusal
		}
		form, err := postedForm(c)
		if err != nil {
			return refusal
		}

		earlier, err := s.Requests.Result(c.Request().Context(), submissionKey(c, form))
		if response := decodeResponse(earlier); err == nil && response.Status == http.StatusSeeOther {
			return response.send(c)
		}
		return refusal
	}
}

var errOutcomeUnknown = domain.Errorf(domain.CodeConflict,
	"This form failed partway the last time that it was sent, and may have been saved. Reload the page to see, before you try again.")

// savedResponse is what a form answered. It is zero if the form failed in a way that leaves open whether it acted.
type savedResponse struct {
	Status int
	Header http.Header
	Body   []byte
}

// recordResponse runs a handler, and returns the response that it sent, or nil if it refused the form.
func recordResponse(c echo.Context, handle echo.HandlerFunc) ([]byte, error) {
	response := c.Response()
	tee := &teeWriter{ResponseWriter: response.Writer}
	response.Writer = tee
	defer func() { response.Writer = tee.ResponseWriter }()

	err := handle(c)
	switch code := domain.CodeOf(err); {
	case code == domain.CodeInternal, code == domain.CodeUnavailable:
		return []byte("{}"), err
	case err != nil, response.Status >= http.StatusBadRequest:
		return nil, err
	default:
		return json.Marshal(savedResponse{Status: response.Status, Header: response.Header(), Body: tee.body.Bytes()})
	}
}

func decodeResponse(saved []byte) (response savedResponse) {
	_ = json.Unmarshal(saved, &response) // One that cannot be read is one whose outcome is unknown.
	return response
}

func (r savedResponse) send(c echo.Context) error {
	if r.Status == 0 {
		return errOutcomeUnknown
	}
	maps.Copy(c.Response().Header(), r.Header)
	c.Response().WriteHeader(r.Status)
	_, err := c.Response().Write(r.Body)
	return err
}

type teeWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

// Write ignores a browser that has gone, since it may be about to ask for this very response again.
func (w *teeWriter) Write(data []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(data)
	return w.body.Write(data)
}
