package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

type result struct {
	measure, measured, baseline, ratio, target string
	met                                        bool
}

type results []result

func (r *results) atLeast(measure, measured, baseline string, ratio, target float64) {
	*r = append(*r, result{
		measure:  measure,
		measured: measured,
		baseline: baseline,
		ratio:    times(ratio),
		target:   fmt.Sprintf("at least %v×", target),
		met:      ratio >= target,
	})
}

func (r *results) atMost(measure string, took time.Duration, baselineName string, baseline time.Duration, target float64) {
	*r = append(*r, result{
		measure:  measure,
		measured: millis(took),
		baseline: baselineName + ": " + millis(baseline),
		ratio:    times(ratio(took, baseline)),
		target:   fmt.Sprintf("at most %v×", target),
		met:      ratio(took, baseline) <= target,
	})
}

func (r *results) growth(measure string, large, small time.Duration, target float64) {
	r.atMost(measure, large, "a tenth", small, target)
}

func (r *results) under(measure string, value, target float64, unit string) {
	*r = append(*r, result{
		measure:  measure,
		measured: fmt.Sprintf("%.1f %s", value, unit),
		target:   fmt.Sprintf("under %v %s", target, unit),
		met:      value < target,
	})
}

func (r *results) slowdown(measure string, busy, idle time.Duration, target float64) {
	r.atMost(measure, busy, "idle", idle, target)
}

func (r *results) page(name string, took time.Duration, bytes int) {
	*r = append(*r, result{
		measure:  name,
		measured: english.Sprintf("%s, %d KB", millis(took), bytes/1000),
		target:   fmt.Sprintf("under %d ms and %d KB", pageTarget.Milliseconds(), pageTargetKB),
		met:      took < pageTarget && bytes < pageTargetKB*1000,
	})
}

// note adds a figure that has no target.
func (r *results) note(measure, measured string) {
	*r = append(*r, result{measure: measure, measured: measured})
}

// print writes a Markdown table.
func (r *results) print(out io.Writer, size string) {
	fmt.Fprintf(out, "\n%s, %d cores, %s\n\n", size, runtime.NumCPU(), runtime.Version())
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	row := func(cells ...any) { fmt.Fprintf(table, "| %s\t| %s\t| %s\t| %s\t| %s\t| %s\t|\n", cells...) }
	row("Measure", "Measured", "Baseline", "Ratio", "Target", "Result")
	row(slices.Repeat([]any{"---"}, 6)...)
	for _, r := range *r {
		verdict := "MISSED"
		switch {
		case r.target == "":
			verdict = ""
		case r.met:
			verdict = "met"
		}
		row(r.measure, r.measured, r.baseline, r.ratio, r.target, verdict)
	}
	table.Flush()
}

// medians times each task over several runs. They take turns, so that other load on the machine affects all equally.
func medians(runs int, tasks ...func() error) ([]time.Duration, error) {
	all := make(samples, len(tasks))
	if err := all.take(runs, tasks...); err != nil {
		return nil, err
	}
	return all.medians(), nil
}

// samples holds the times of each of some tasks.
type samples [][]time.Duration

func (s samples) take(runs int, tasks ...func() error) error {
	for range runs {
		for i, task := range tasks {
			start := time.Now()
			if err := task(); err != nil {
				return err
			}
			s[i] = append(s[i], time.Since(start))
		}
	}
	return nil
}

func (s samples) medians() []time.Duration {
	result := make([]time.Duration, len(s))
	for i, took := range s {
		slices.Sort(took)
		result[i] = took[len(took)/2]
	}
	return result
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
func times(ratio float64) string       { return fmt.Sprintf("%.2f×", ratio) }
func perSecond(rate float64) string    { return english.Sprintf("%.0f/s", rate) }
func millis(d time.Duration) string    { return english.Sprintf("%.1f ms", d.Seconds()*1000) }
