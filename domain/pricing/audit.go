package pricing

import (
	"slices"
	"time"

	"autopilot/domain/audit"
)

// operator is whoever runs a command on the server. List prices belong to no organization.
type operator struct{}

func (operator) OrgID() string { return "" }
func (operator) Name() string  { return audit.CommandLine }

// auditImports says what an import held: for each Kind, the names of its entries.
func auditImports(imports []Import, now time.Time) ([]audit.Change, error) {
	names := map[Kind][]string{}
	for _, entry := range imports {
		names[entry.Kind] = append(names[entry.Kind], entry.Name)
		slices.Sort(names[entry.Kind])
	}
	return audit.Edit{Caller: operator{}, Area: audit.ListPrices, At: now, Subject: "List prices"}.Diff(nil, names)
}
