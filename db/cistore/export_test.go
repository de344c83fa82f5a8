package cistore

import "autopilot/domain"

// RepositoryKeyedTables returns the tables that a rename rewrites.
func RepositoryKeyedTables() []string {
	return domain.Map(repositoryKeyedTables, func(t repositoryKeyed) string { return t.table })
}
