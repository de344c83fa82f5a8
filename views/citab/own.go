package citab

import (
	"slices"
	"strconv"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// notHosted marks an own runner of GitHub's on Enterprise Server. Only this page lists one.
const notHosted runners.Obstacle = "not_hosted"

// ownRunners returns the status of each own runner, under the label that it was saved with.
func (t Tab) ownRunners() []settings.RunnerStatus {
	byKey := map[string]settings.RunnerStatus{}
	for _, r := range t.Resolved.RunnerStatuses() {
		byKey[r.Key()] = r
	}

	var statuses []settings.RunnerStatus
	for _, own := range t.Resolved.Config.OwnRunners {
		r := byKey[t.Resolved.Catalog.KeyOf(own.Label)]
		if t.Resolved.Config.EnterpriseServer && own.Provider == runners.GitHub {
			// The catalog leaves it out, but an admin must still be able to correct or remove it.
			r.Runner = runners.Runner{Machine: own.Machine, Image: own.Image, MemoryGiB: own.MemoryGiB, USDPerMinute: &own.USDPerMinute}
			r.Obstacle = notHosted
		}
		r.Label = own.Label
		statuses = append(statuses, r)
	}
	return statuses
}

// editedRunner returns the own runner that the address names, if it names one.
func (t Tab) editedRunner() (settings.RunnerStatus, bool) {
	return t.ownRunner(t.Here.Query.Get("add_label"))
}

func (t Tab) ownRunner(label string) (settings.RunnerStatus, bool) {
	for _, r := range t.ownRunners() {
		if domain.Normalize(r.Label) == domain.Normalize(label) {
			return r, true
		}
	}
	return settings.RunnerStatus{}, false
}

// HasOwnRunner reports whether a label is that of an own runner.
func (t Tab) HasOwnRunner(label string) bool {
	_, found := t.ownRunner(label)
	return found
}

// OwnRunnerForm returns the form that the address asks for: a saved runner to edit, or a label or provider to add.
// The address may also suggest a price, and from when to apply it.
func (t Tab) OwnRunnerForm() ui.Form {
	form := t.requestedRunnerForm()
	for param, field := range map[string]string{"add_price": "usd_per_minute", "add_since": "reprice_since"} {
		if value := t.Here.Query.Get(param); value != "" {
			form.Values.Set(field, value)
		}
	}
	return form
}

// RunnerPriceLink returns the address of the form that gives a runner a price, and reprices its jobs since a date.
func RunnerPriceLink(label string, usdPerMinute float64, since string) ui.Link {
	return ui.Link{Path: RunnersPath}.With("add_label", label, "add_price", format.Number(usdPerMinute), "add_since", since)
}

func (t Tab) requestedRunnerForm() ui.Form {
	label := t.Here.Query.Get("add_label")
	if r, editing := t.editedRunner(); editing {
		return t.SavedRunnerForm(r.Label)
	}

	seen, _ := t.Resolved.Catalog.Find(label)
	if seen.Group {
		label = seen.Label
	}
	form := t.SavedRunnerForm("")
	form.Values.Set("provider", t.Here.Query.Get("add_provider"))
	form.Values.Set("label", label)
	form.Values.Set("group", strconv.FormatBool(seen.Group))
	return form
}

// SavedRunnerForm returns the form of an own runner as it is stored. For any other label, it holds only that label.
func (t Tab) SavedRunnerForm(label string) ui.Form {
	r, found := t.ownRunner(label)
	if !found {
		return ui.EditForm("label", label, "gpu", "false", "group", "false")
	}

	form := ui.NewForm(
		"label", label,
		"usd_per_minute", formatOptional(r.USDPerMinute, format.Number),
		"provider", r.Provider,
		"image", r.Image,
		"os", string(r.OS),
		"arch", string(r.Arch),
		"vcpus", strconv.Itoa(r.VCPUs),
		"gpu", strconv.FormatBool(r.GPU),
		"group", strconv.FormatBool(r.Group),
	)
	if r.MemoryGiB > 0 {
		form.Values.Set("memory_gib", format.Number(r.MemoryGiB))
	}
	return form.AsSaved()
}

// OwnRunnerVersion changes whenever an own runner is edited. It is empty if there is none with the label.
func (t Tab) OwnRunnerVersion(label string) string {
	for _, own := range t.Resolved.Config.OwnRunners {
		if own.Label == label {
			return domain.Version(own)
		}
	}
	return ""
}

// imageOptions lists the known images, and the one that the form holds.
func (t Tab) imageOptions(chosen string) []ui.Option {
	images := distinct(append(t.Resolved.Catalog.Images(), chosen))
	return optionsOf("The label's image, or none", images, func(image string) string { return image })
}

func (t Tab) isFromGitHub(label string) bool {
	return slices.ContainsFunc(t.Resolved.Config.OwnRunners, func(r runners.OwnRunner) bool { return r.FromGitHub && r.Label == label })
}
