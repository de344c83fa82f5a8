package routing

import "context"

// Preload measures the waits of an organization's busy runners, which its first routing call would otherwise do.
func (s *Service) Preload(ctx context.Context, orgID string) error {
	_, err := s.busyWaits.Await(ctx, orgID)
	return err
}
