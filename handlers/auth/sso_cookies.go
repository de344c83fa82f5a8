package auth

import (
	"encoding/json"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
)

const (
	challengeCookie = "autopilot_sso_"
	linkCookie      = "autopilot_link"

	// maxChallenges keeps a browser whose many tabs were all sent to sign in from outgrowing a proxy's limit on headers.
	maxChallenges = 4
)

// Departure is what a browser keeps while it signs in at the identity provider.
type Departure struct {
	Challenge account.Challenge
	Next      string // the page to come back to
}

// challengeCookieName differs by sign-in, so that two tabs can each have one under way.
func challengeCookieName(state string) string {
	return challengeCookie + domain.Version(state)
}

// SetDeparture stores a sign-in that is about to begin.
func (k *Cookies) SetDeparture(c echo.Context, departure Departure) error {
	// Browsers list the oldest cookies first.
	var earlier []string
	for _, cookie := range c.Cookies() {
		if name, isOurs := strings.CutSuffix(cookie.Name, k.suffix); isOurs && strings.HasPrefix(name, challengeCookie) {
			earlier = append(earlier, name)
		}
	}
	for _, name := range earlier[:max(0, len(earlier)+1-maxChallenges)] {
		if err := k.write(c, name, "", -1); err != nil {
			return err
		}
	}

	value, err := json.Marshal(departure)
	if err != nil {
		return err
	}
	return k.write(c, challengeCookieName(departure.Challenge.State), string(value), int(account.ChallengeLifetime.Seconds()))
}

// PopDeparture returns the sign-in that has a state and removes it. It is zero if this browser began none such.
func (k *Cookies) PopDeparture(c echo.Context, state string) (departure Departure, err error) {
	name := challengeCookieName(state)
	value := k.read(c, name)
	if value == "" {
		return Departure{}, nil
	}
	if err := json.Unmarshal([]byte(value), &departure); err != nil {
		return Departure{}, err
	}
	return departure, k.write(c, name, "", -1)
}

// SetLinkToken stores the proof that the provider has vouched for this browser's user.
func (k *Cookies) SetLinkToken(c echo.Context, token string) error {
	return k.write(c, linkCookie, token, int(account.ChallengeLifetime.Seconds()))
}

// LinkToken returns what SetLinkToken stored, or "".
func (k *Cookies) LinkToken(c echo.Context) string {
	return k.read(c, linkCookie)
}
