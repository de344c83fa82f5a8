package citab

import (
	"fmt"
	"path"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/rollout"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// maxListed keeps a description far under GitHub's limit of 65,536 characters.
const maxListed = 40

// DescribePullRequest words a proposal for the people who review it, most of whom have never seen AutoPilot.
func DescribePullRequest(p rollout.Proposal) rollout.Description {
	paragraphs := []string{
		fmt.Sprintf("This lets AutoPilot choose the runner for %s of %s. A short routing job asks it, and each job takes its `runs-on` from the answer. "+
			"If the routing job fails or gets no answer, every job runs when and where it does today.",
			format.Plural(p.Conversion.Routed(), "job", "jobs"), codeSpan(p.File.Path)),
		"### Expected saving",
		expectedSaving(p.Saving),
		movesTable(p.Saving),
		"### Before merging",
		bulleted(domain.Map(beforeMerging(p), escapeMarkdown)),
	}

	var leftAlone []string
	for _, job := range p.Conversion.Jobs {
		if job.Reason != "" {
			leftAlone = append(leftAlone, codeSpan(job.Key)+": "+escapeMarkdown(job.Explanation())+".")
		}
	}
	if len(leftAlone) > 0 {
		paragraphs = append(paragraphs, "### Jobs that keep their runners", bulleted(leftAlone))
	}
	paragraphs = append(paragraphs, "To take it out again, revert this, or run `autopilot ci convert --undo --write` on the file.")

	return rollout.Description{
		Title: "Route the jobs of " + path.Base(p.File.Path) + " with AutoPilot",
		Body:  strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), "\n\n\n\n", "\n\n") + "\n",
	}
}

// expectedSaving is plain text, which reads the same as Markdown.
func expectedSaving(s rollout.Saving) string {
	zone := s.Period.From.Location()
	period := "from " + format.Date(s.Period.From, zone) + " to " + format.Date(s.Period.To.Add(-time.Nanosecond), zone)
	runs := "its " + format.Plural(s.Runs, "run", "runs") + " " + period

	var sentences []string
	switch {
	case s.Runs == 0:
		return "The saving is not known, because the workflow had no run " + period + " that can be priced."
	case s.Saving > 0:
		routing := "after " + format.Money(s.RoutingCost) + " for the routing job"
		if s.RoutingUnpriced {
			routing = "before the routing job, whose runner has no price"
		}
		sentences = append(sentences, fmt.Sprintf("This would have saved about %s over %s, %s. That assumes the same run times on the new runners.",
			format.Money(s.Saving), runs, routing))
		if percent, found := s.BreakEvenSlowdown(); found {
			sentences = append(sentences, "The saving is gone if they are more than "+format.Count(percent)+"% slower.")
		}
	default:
		sentences = append(sentences, fmt.Sprintf("This would have saved nothing over %s: cheaper runners save %s, and the routing job costs %s.",
			runs, format.Money(s.Saving+s.RoutingCost), format.Money(s.RoutingCost)))
	}

	if s.LeftOut > 0 {
		sentences = append(sentences, "It leaves out "+format.Money(s.LeftOut)+" from jobs that this change does not route.")
	}
	if s.Totals.Unpriced > 0 {
		sentences = append(sentences, "It leaves out "+format.Plural(s.Totals.Unpriced, "job", "jobs")+" on a runner with no price.")
	}
	return strings.Join(sentences, " ")
}

func movesTable(s rollout.Saving) string {
	if len(s.Moves) == 0 {
		return ""
	}
	rows := []string{"| Job | Today | Cheapest that fits | Saves |", "|---|---|---|--:|"}
	for _, move := range s.Moves[:min(len(s.Moves), maxListed)] {
		cells := []string{codeSpan(move.Job), codeSpan(move.From), codeSpan(move.To), format.Money(move.Saving)}
		rows = append(rows, "| "+strings.Join(domain.Map(cells, strings.NewReplacer("|", `\|`).Replace), " | ")+" |")
	}
	if more := len(s.Moves) - maxListed; more > 0 {
		rows = append(rows, "| "+format.Count(more)+" more | | | |")
	}
	return strings.Join(rows, "\n")
}

// beforeMerging returns what has to be true for the change to save anything, as plain text.
func beforeMerging(p rollout.Proposal) (steps []string) {
	action := strings.SplitN(p.Options.Action, "/", 3)
	actionRepository, _, _ := strings.Cut(action[0]+"/"+action[1], "@")
	steps = append(steps, "If "+actionRepository+" is private, share its actions with this repository in its Actions settings.")
	if !p.Options.Keyless {
		steps = append(steps, "Give this repository the Actions secret AUTOPILOT_API_KEY, which holds an AutoPilot key with the scope ci:route.")
	}
	for _, provider := range p.Saving.ProvidersToConnect() {
		steps = append(steps, "Give this repository access to "+ui.Names(p.Saving.ProviderNames).Of(provider)+", and connect that provider in AutoPilot. Until then no job moves there.")
	}
	if p.Saving.RoutingOff {
		steps = append(steps, "Turn routing on for this workflow in AutoPilot.")
	}
	return append(steps, p.Conversion.Notes...)
}

func bulleted(items []string) string {
	if more := len(items) - maxListed; more > 0 {
		items = append(items[:maxListed:maxListed], format.Count(more)+" more.")
	}
	return "- " + strings.Join(items, "\n- ")
}

// codeSpan keeps a name from being read as Markdown, a mention or a link.
func codeSpan(text string) string {
	return "`" + strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ") + "`"
}

// escapeMarkdown puts each word of a sentence that could be read as anything but text into a code span.
func escapeMarkdown(sentence string) string {
	return strings.Join(domain.Map(strings.Fields(sentence), func(word string) string {
		if strings.ContainsAny(word, "`*_~[]<>&@#$\\/") || strings.Contains(strings.TrimRight(word, ".:),;"), ".") || strings.Count(word, ":") > 1 {
			return codeSpan(word)
		}
		return word
	}), " ")
}
