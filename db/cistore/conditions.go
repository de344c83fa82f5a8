package cistore

import (
	"strings"

	"autopilot/domain/ci/reports"
)

// conditions is the parts of a WHERE clause, and their arguments.
type conditions struct {
	parts []string
	args  []any
}

func (c *conditions) add(part string, args ...any) {
	c.parts = append(c.parts, "("+part+")")
	c.args = append(c.args, args...)
}

// addIfSet adds a condition that has one argument, unless that is empty.
func (c *conditions) addIfSet(part, value string) {
	if value != "" {
		c.add(part, value)
	}
}

func (c *conditions) String() string {
	return strings.Join(c.parts, " AND ")
}

// addFilter serves ci_jobs and ci_facets alike, so that a list of jobs and its report select the same.
func (c *conditions) addFilter(filter reports.Filter) {
	c.addIfSet(`repository = ?`, filter.Level.Repository)
	c.addIfSet(`workflow_path = ?`, filter.Level.WorkflowPath)
	c.addIfSet(`workflow_path = '' AND workflow_name = ?`, filter.WorkflowName)
	c.addIfSet(`job_key = ?`, filter.Job)
	c.addIfSet(`provider = ?`, filter.Provider)
}
