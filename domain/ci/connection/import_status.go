package connection

import "context"

func (s *Service) importStatus(_ context.Context, _ Reader, c Connection) (Import, error) {
	return Import{State: Running, Message: "Looking for repositories.", Jobs: c.Progress.Jobs, Since: c.Progress.Since}, nil
}
