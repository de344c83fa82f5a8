package connection

import "context"

// Credentials returns an organization's connection to a use case that calls GitHub itself. It has found false if there is
// none, or if it was made with another GitHub than this server's, which must never see its secrets.
func (s *Service) Credentials(ctx context.Context, orgID string) (c Connection, found bool, err error) {
	err = s.store.View(ctx, orgID, func(r Reader) error {
		c, found, err = r.Connection(ctx)
		return err
	})
	if err != nil || !found || c.APIURL != s.apiURL() {
		return Connection{}, false, err
	}
	return c, true, nil
}
