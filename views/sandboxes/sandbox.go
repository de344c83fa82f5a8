package sandboxes

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"autopilot/domain/sandbox"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// The addresses of the forms on a sandbox's page.
const (
	EndRunPath  = SandboxPath + "/end"
	ReopenPath  = SandboxPath + "/reopen"
	VoidPath    = SandboxPath + "/void"
	RestorePath = SandboxPath + "/restore"
)

// runsShown is the most that a sandbox's page lists. History pages through the rest.
const runsShown = 100

// SandboxView is one sandbox's page.
type SandboxView struct {
	Runs    []sandbox.HistoryRow // newest first, and never empty
	Names   ui.Names
	Now     time.Time // in the organization's zone
	EndForm ui.Form
}

// CorrectionsField is the name under which each form of the page sends the Corrections that the page showed.
const CorrectionsField = "corrections"

// Corrections sums up what admins have done to a sandbox. It changes with every correction, and not with the sandbox's own events.
func Corrections(runs []sandbox.HistoryRow) string {
	var parts []string
	if runs[0].State == sandbox.Voided {
		parts = append(parts, "voided")
	}
	for _, run := range runs {
		if run.EndedByAdmin {
			parts = append(parts, strconv.FormatInt(run.StoppedAt.UnixMilli(), 10))
		}
	}
	return strings.Join(parts, " ")
}

func (v SandboxView) key() sandbox.Key {
	return v.Runs[0].Key
}

func (v SandboxView) isVoided() bool {
	return v.Runs[0].State == sandbox.Voided
}

func (v SandboxView) action(path string) string {
	return SandboxLink(v.key()).At(path).String()
}

func (v SandboxView) formatTime(t time.Time) string {
	return format.Time(t, v.Now.Location())
}

// allHistory is History over all time, where this sandbox's runs are whenever they ran.
func (v SandboxView) allHistory() ui.Link {
	link := ui.Link{Path: HistoryPath}.With("from", AllTimeStart(v.Now))
	if v.isVoided() {
		return link.With("state", string(sandbox.Voided))
	}
	return link
}

// summary gives the sandbox's totals in a sentence.
func (v SandboxView) summary() string {
	var total sandbox.Totals
	for _, run := range v.Runs {
		total = total.Add(run.InPeriod)
	}

	text := countRuns(total.Runs) + ", " + format.Seconds(total.RunSeconds())
	if isWhollyUnpriced(total.Usage) {
		return text + ", unpriced."
	}
	text += ", "
	if total.CostCeilings > 0 {
		text += "up to "
	}
	text += format.Money(total.Cost)
	if total.Unpriced > 0 {
		text += " without " + countUnpriced(total.Unpriced)
	}
	if total.Capped > 0 {
		text += ", with " + countCapped(total.Capped)
	}
	return text + "."
}

// endableRuns lists the runs whose end is in doubt.
func (v SandboxView) endableRuns() (options []ui.Option) {
	for _, run := range v.Runs {
		if run.CanBeEnded() {
			label := fmt.Sprintf("Run %d, started %s", run.Number, v.formatTime(run.StartedAt))
			options = append(options, ui.Option{Value: strconv.Itoa(run.Number), Label: label})
		}
	}
	return options
}
