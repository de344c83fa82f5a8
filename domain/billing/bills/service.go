// Package bills keeps what providers charged.
package bills

import "autopilot/domain"

// Store keeps each organization's bills.
type Store any

// Service imports and lists bills.
type Service struct{}

// NewService returns a Service over store.
func NewService(Store, domain.Clock) *Service {
	return &Service{}
}
