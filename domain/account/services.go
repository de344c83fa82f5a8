package account

import (
	"autopilot/domain"
	"autopilot/domain/background"
)

// Services are the use cases of accounts. They share one limit on hashing and one cache of keys.
type Services struct {
	SignIns     *SignIns
	SSO         *SSO
	Keys        *Keys
	Team        *Team
	Invitations *Invitations
	Setup       *Setup
	Operator    *Operator
}

// NewServices returns the use cases over store.
func NewServices(store Store, workers *background.Group, now domain.Clock) Services {
	shared := &editor{store: store, now: now}
	keys := newKeys(shared, workers)
	shared.forgetKeys = keys.invalidate

	passwords := newPasswordHasher(now)
	signIns := &SignIns{editor: shared, passwords: passwords, workers: workers}
	return Services{
		SignIns:     signIns,
		SSO:         &SSO{editor: shared, signIns: signIns},
		Keys:        keys,
		Team:        &Team{editor: shared},
		Invitations: &Invitations{editor: shared, signIns: signIns, passwords: passwords},
		Operator:    &Operator{editor: shared, passwords: passwords},
		Setup:       &Setup{editor: shared, signIns: signIns, passwords: passwords},
	}
}
