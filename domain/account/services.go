package account

import (
	"autopilot/domain"
	"autopilot/domain/background"
)

// Store is everything that accounts keep. A method that finds nothing returns a nil pointer or false, not an error.
type Store interface {
	SignInStore
	KeyStore
	TeamStore
	InvitationStore
	SetupStore
	OperatorStore
}

// Services are the use cases of accounts. They share one limit on hashing and one cache of keys.
type Services struct {
	SignIns     *SignIns
	Keys        *Keys
	Team        *Team
	Invitations *Invitations
	Setup       *Setup
	Operator    *Operator
}

// NewServices returns the use cases over store.
func NewServices(store Store, workers *background.Group, now domain.Clock) Services {
	passwords := newPasswordHasher(now)
	signIns := &SignIns{store: store, passwords: passwords, now: now}
	keys := newKeys(store, workers, now)
	return Services{
		SignIns:     signIns,
		Keys:        keys,
		Team:        &Team{store: store, keys: keys, now: now},
		Invitations: &Invitations{store: store, signIns: signIns, passwords: passwords, now: now},
		Operator:    &Operator{store: store, passwords: passwords, now: now},
		Setup:       &Setup{store: store, signIns: signIns, passwords: passwords, now: now},
	}
}
