package reports

import (
	"hash/crc32"
	"hash/fnv"
	"strconv"

	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// Group is what a row of a report is about. The fields that do not apply to it are empty.
type Group struct {
	Provider   string
	Repository string
	Workflow   routing.Workflow // its Name only where its Path is unknown
	Job        string
}

// GroupOf returns the most specific group that a job belongs to.
func GroupOf(j routing.Job) Group {
	return Group{Provider: j.Provider, Repository: j.Run.Repository, Workflow: j.Workflow.Identity(), Job: j.Group}
}

// Level returns the group's workflow as it was reported, or its repository if the workflow's path is not known.
func (g Group) Level() settings.Level {
	return settings.Level{Repository: g.Repository, WorkflowPath: g.Workflow.Path}
}

// OfWorkflow returns the group of all the jobs in the same workflow.
func (g Group) OfWorkflow() Group {
	return Group{Repository: g.Repository, Workflow: g.Workflow}
}

// OfJob returns the group of the same job on any provider.
func (g Group) OfJob() Group {
	return Group{Repository: g.Repository, Workflow: g.Workflow, Job: g.Job}
}

// Facets is the attributes that many jobs share, and that reports group and filter them by.
type Facets struct {
	Group
	Label        string // as GitHub reported it
	Default      string // a runner key; empty unless the job was placed
	Restricted   bool   // its workflow file limited where it could go
	Public       bool
	IsRouting    bool
	Circumstance routing.Circumstance
}

// FacetsOf returns a job's facets.
func FacetsOf(j routing.Job) Facets {
	return Facets{
		Group:        GroupOf(j),
		Label:        j.Report.Label,
		Default:      j.Default,
		Restricted:   j.Restricted,
		Public:       j.Report.Public,
		IsRouting:    j.IsRouting,
		Circumstance: j.Circumstance,
	}
}

// Charge is what one job adds to reports, besides its Facets. It holds only numbers, so that half a million can be read in
// a few hundredths of a second, and medians can be exact.
type Charge struct {
	routing.Totals
	AtMS     int64
	BilledMS int64
	WaitMS   int64 // NoWait if it is not known
	// Ran marks a job that used a runner and has ended. Any other is an estimate, or only shows that its run took place.
	Ran     bool
	Outcome routing.Outcome
	Run     uint64
	Attempt int
	// Name is a hash of the whole display name, which tells apart the legs of a matrix.
	Name uint32
	// Commit is a hash of the job's commit or, where that is not known, of its run.
	Commit uint64
}

// NoWait is the WaitMS of a job whose wait is not known.
const NoWait = -1

// ChargeOf returns a job's charge, or false if it has none. Charges are stored, so a change to what this or FacetsOf gives for
// a stored job needs a migration that has them packed again.
func ChargeOf(j routing.Job) (Charge, bool) {
	if j.Totals == (routing.Totals{}) && (j.Duplicate || j.Report.Stage != routing.Completed) {
		return Charge{}, false
	}

	c := Charge{Totals: j.Totals, AtMS: j.At.UnixMilli(), WaitMS: NoWait, Ran: j.Jobs > 0 && j.Report.Ran()}
	c.Run, _ = strconv.ParseUint(j.Run.ID, 10, 64) // only a placeholder can have a run that is not a number
	if !c.Ran {
		return c, true
	}

	c.BilledMS = j.BilledTime().Milliseconds()
	if wait, known := j.Wait(); known {
		c.WaitMS = wait.Milliseconds()
	}
	c.Outcome = j.Report.Outcome()
	c.Attempt = j.Report.RanInAttempt()
	c.Name = crc32.ChecksumIEEE([]byte(j.Report.Name))
	c.Commit = c.Run
	if j.Report.Commit != "" {
		hash := fnv.New64a()
		hash.Write([]byte(j.Report.Commit))
		c.Commit = hash.Sum64()
	}
	return c, true
}

// Charges is the jobs of a period that match a filter. It can be read only within its snapshot.
type Charges struct {
	// Facets may include some that no charge has.
	Facets []Facets
	// Each visits every charge with the index of its facets, roughly oldest first. It reuses the Charge.
	Each func(visit func(facets int, c *Charge)) error
}

// Index numbers the distinct keys among the facets from 0. It returns them, and the number of each facets' key.
func Index[K comparable](all []Facets, keyOf func(Facets) K) (keys []K, numbers []int) {
	byKey := map[K]int{}
	numbers = make([]int, len(all))
	for i, facets := range all {
		key := keyOf(facets)
		number, found := byKey[key]
		if !found {
			number = len(keys)
			byKey[key] = number
			keys = append(keys, key)
		}
		numbers[i] = number
	}
	return keys, numbers
}
