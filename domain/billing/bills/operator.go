package bills

import (
	"context"
	"iter"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
)

// operator is the author, in the audit log, of an import from the command line.
const operator = "Command line"

// ImportAsOperator is Import for the command line. It takes no Caller: whoever can open the database may use it.
func (s *Service) ImportAsOperator(ctx context.Context, orgName, name string, lines iter.Seq2[Line, error]) (Import, error) {
	orgs, err := s.store.Organizations(ctx)
	if err != nil {
		return Import{}, err
	}
	wanted := domain.Normalize(strings.Join(strings.Fields(orgName), " "))
	for _, org := range orgs {
		if domain.Normalize(org.Name) == wanted {
			return s.Import(ctx, account.Caller{User: account.User{Email: operator}, Org: org, Role: account.Admin}, name, lines)
		}
	}
	return Import{}, domain.Invalid("org", "there is no organization named %q", orgName)
}
