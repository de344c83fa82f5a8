package convert_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// generator writes a valid workflow in the many ways that people do.
type generator struct {
	t      *rapid.T
	step   string // of indentation
	isFlow bool
	keys   []string
	// anchors is those that are defined so far, by the kind of value. Each ends up with an alias, as actionlint requires.
	anchors map[string][]string
	unused  []string
	// needsOf is the needs behind each anchor of that kind.
	needsOf  map[string][]string
	comments int
}

func (g *generator) pick(label string, options ...string) string {
	return rapid.SampledFrom(options).Draw(g.t, label)
}

// oneIn compares with a value in the middle of the range, because rapid favors the ends.
func (g *generator) oneIn(n int, label string) bool {
	return rapid.IntRange(0, n-1).Draw(g.t, label) == n/2
}

func (g *generator) comment() string {
	g.comments++
	return fmt.Sprintf("# nötë %d: [a, {b", g.comments)
}

// trailer returns what may follow a value on its line.
func (g *generator) trailer() string {
	switch {
	case g.isFlow:
		return ""
	case g.oneIn(4, "comment"):
		return " " + g.comment()
	default:
		return g.pick("spaces", "", "", "  ")
	}
}

func generateWorkflow(t *rapid.T) string {
	g := &generator{t: t, anchors: map[string][]string{}, needsOf: map[string][]string{}}
	g.step = g.pick("indentation", "  ", "    ", " ", "   ")
	keys := rapid.Permutation([]string{"lint", "Build", "unit-tests", "e2e_web", "route", "deploy", "docs"}).Draw(t, "keys")
	keys = keys[:rapid.IntRange(1, 5).Draw(t, "jobs")]

	isReusable := g.oneIn(5, "reusable")
	text := g.header(isReusable)
	allFlow := g.oneIn(8, "flow jobs")
	var jobs []string
	for _, key := range keys {
		g.isFlow = allFlow || g.oneIn(6, "flow job")
		jobs = append(jobs, g.job(key))
		g.keys = append(g.keys, key)
	}
	if allFlow {
		text += "jobs: {" + strings.Join(jobs, g.pick("separator", ", ", ",\n ")) + "}\n"
	} else {
		text += "jobs:" + g.trailer() + g.pick("gap", "\n", "\n\n")
		if g.oneIn(6, "stray comment") {
			text += strings.Repeat(g.step, 7) + g.comment() + "\n"
		}
		for _, job := range jobs {
			if g.oneIn(3, "comment above") {
				text += g.pick("its indentation", g.step, "") + g.comment() + "\n"
			}
			text += indent(job, g.step) + g.pick("gap", "\n", "\n\n")
		}
	}

	for _, name := range g.unused {
		text = strings.Replace(text, " &"+name, "", 1)
	}
	return g.save(text)
}

func (g *generator) header(isReusable bool) string {
	text := g.pick("start", "", "---\n", "# CI\n\n") + "name: CI\n"
	if isReusable {
		secrets := g.pick("secrets", "", "\n  secrets:\n    TOKEN: {required: true}", "\n  secrets: {TOKEN: {required: true}}", "\n  secrets:")
		text += "on:\n" + indent("workflow_call:"+secrets, g.step) + "\n"
	} else {
		text += g.pick("on", "on: push\n", "'on': [push, pull_request]\n")
	}
	if g.oneIn(5, "anchor in env") {
		text += "env:\n" + g.step + "RUNNER:" + g.anchor("runs-on") + " ubuntu-24.04\n"
	}
	return text + g.pick("rest", "", "permissions:\n"+g.step+"contents: read\n", "concurrency: {group: ci, cancel-in-progress: true}\n")
}

// save returns the text as an editor may save it.
func (g *generator) save(text string) string {
	if g.oneIn(4, "no last line break") {
		text = strings.TrimRight(text, "\n")
	}
	switch g.pick("line ends", "LF", "LF", "CRLF", "mixed") {
	case "CRLF":
		text = strings.ReplaceAll(text, "\n", "\r\n")
	case "mixed":
		text = strings.Replace(text, "\n", "\r\n", rapid.IntRange(1, 20).Draw(g.t, "CRLF lines"))
	}
	return g.pick("byte order mark", "", "", "\ufeff") + text
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(text, "\n", "\n"+by)
}

func (g *generator) anchor(kind string) string {
	name := fmt.Sprintf("a%d-%s", len(g.anchors[kind]), kind)
	g.anchors[kind] = append(g.anchors[kind], name)
	g.unused = append(g.unused, name)
	return " &" + name
}

// alias sometimes returns an anchor of a kind to refer to.
func (g *generator) alias(kind string) (name string, found bool) {
	if len(g.anchors[kind]) == 0 || !g.oneIn(2, "alias") {
		return "", false
	}
	name = g.pick("anchor", g.anchors[kind]...)
	g.unused = slices.DeleteFunc(g.unused, func(other string) bool { return other == name })
	return name, true
}

func (g *generator) maybeAnchor(kind string) string {
	if g.oneIn(3, "anchor") {
		return g.anchor(kind)
	}
	return ""
}

func (g *generator) job(key string) string {
	if name, found := g.alias("job"); found {
		return key + ": *" + name
	}

	needsEntry, needs := g.needs()
	entries := []string{needsEntry, g.condition(needs)}
	if g.oneIn(3, "name") {
		entries = append(entries, "name: "+g.scalar(g.pick("name", "Tests: "+key, "Check ${{ github.ref }} "+key, "It's #1 🧪 "+key)))
	}
	if g.oneIn(8, "caller") {
		entries = append(entries, "uses: acme/shared/.github/workflows/build.yml@v1")
	} else {
		entries = append(entries, g.runsOn()...)
		script := g.pick("script", "make", "make", "make", "make", "echo ${{ toJSON(needs) }}", "echo ${{ needs.route.result }}")
		if strings.Contains(script, "needs.route") && !slices.Contains(needs, "route") {
			script = "make"
		}
		entries = append(entries, "steps:"+g.list([]string{g.mapping("run: " + strconv.Quote(script))}))
	}

	entries = slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
	if !strings.Contains(strings.Join(entries, ""), " &") {
		entries = rapid.Permutation(entries).Draw(g.t, "order")
	}
	anchor := ""
	if g.oneIn(10, "shared job") {
		anchor = g.anchor("job")
	}
	if g.isFlow {
		return key + ":" + anchor + " {" + strings.Join(entries, ", ") + g.pick("end", "}", " }", ", }")
	}
	if g.oneIn(3, "comment inside") {
		entries = slices.Insert(entries, rapid.IntRange(0, len(entries)).Draw(g.t, "at"), g.comment())
	}
	return key + ":" + anchor + "\n" + indent(strings.Join(entries, "\n"), g.step)
}

func (g *generator) mapping(entry string) string {
	if g.isFlow {
		return "{" + entry + "}"
	}
	return entry
}

// list returns a list as it follows a colon.
func (g *generator) list(items []string) string {
	if g.isFlow || !strings.Contains(items[0], ": ") && g.oneIn(2, "flow list") {
		switch inside := strings.Join(items, ", "); {
		case g.isFlow:
			return " [" + inside + "]"
		case g.oneIn(3, "over lines"):
			return "\n" + indent("[\n"+strings.Join(items, ", "+g.comment()+"\n")+",\n]", g.step)
		default:
			return g.pick("brackets", " ["+inside+"]", " [ "+inside+" ]") + g.trailer()
		}
	}
	margin := g.pick("dash indentation", "", g.step)
	var text strings.Builder
	for _, item := range items {
		text.WriteString("\n" + margin + "- " + item + g.trailer())
	}
	return text.String()
}

// scalar writes text in a style that can hold it.
func (g *generator) scalar(text string) string {
	styles := []string{strconv.Quote(text), "'" + strings.ReplaceAll(text, "'", "''") + "'"}
	isPlain := !strings.Contains(text, ": ") && !strings.Contains(text, " #") && !strings.ContainsAny(text[:1], "!'")
	if isPlain && (!g.isFlow || !strings.ContainsAny(text, ",[]{}")) {
		styles = []string{text, text, text, styles[0], styles[1]}
	}
	return g.pick("style", styles...) + g.trailer()
}

func (g *generator) needs() (entry string, needs []string) {
	if name, found := g.alias("needs"); found {
		return "needs: *" + name + g.trailer(), g.needsOf[name]
	}
	for _, key := range g.keys {
		if g.oneIn(2, "needs "+key) {
			needs = append(needs, key)
		}
	}
	if len(g.keys) > 1 && g.oneIn(2, "chain") {
		needs = g.keys[len(g.keys)-1:]
	}
	if len(needs) == 0 {
		return "", nil
	}

	anchor := g.maybeAnchor("needs")
	g.needsOf[strings.TrimPrefix(anchor, " &")] = needs
	spelled := slices.Clone(needs)
	spelled[0] = g.pick("spelling", needs[0], needs[0], strings.ToUpper(needs[0]))
	if len(needs) == 1 && g.oneIn(2, "scalar") {
		return "needs:" + anchor + " " + g.scalar(spelled[0]), needs
	}
	return "needs:" + anchor + g.list(spelled), needs
}

func (g *generator) condition(needs []string) string {
	if name, found := g.alias("if"); found {
		return "if: *" + name + g.trailer()
	}
	if g.oneIn(3, "no condition") {
		return ""
	}

	anchor := g.maybeAnchor("if")
	if anchor != "" {
		needs = nil // another job may not have them
	}
	code := g.expression(needs, 2)
	text := g.pick("braces", code, "${{ "+code+" }}", "${{"+code+"}}")
	if !g.isFlow && g.oneIn(3, "block") {
		// A block that keeps its last line break makes ${{ }} a string, which actionlint reports.
		header := g.pick("header", ">-", "|-")
		if text == code {
			header = g.pick("header", ">", "|", ">-")
		}
		return "if:" + anchor + " " + header + "\n" + indent(strings.ReplaceAll(text, " && ", " &&\n"), g.step)
	}
	return "if:" + anchor + " " + g.scalar(text)
}

func (g *generator) expression(needs []string, depth int) string {
	if depth > 0 && g.oneIn(2, "operator") {
		left, right := g.expression(needs, depth-1), g.expression(needs, depth-1)
		return g.pick("operator", left+" && "+right, left+" || "+right, "!("+left+" || "+right+")", "("+left+") || ("+right+")")
	}
	terms := []string{
		"github.event_name == 'push'", "success()", "failure()", "always()", "!cancelled()", "cancelled()", "!failure()", "Success( )",
		"github.event_name != 'it''s failure()'",
	}
	if len(needs) > 0 {
		terms = append(terms, "needs."+needs[0]+".result == 'success'", "needs['"+strings.ToLower(needs[0])+"'].result != 'failure'", "contains(needs.*.result, 'success')")
	}
	return g.pick("term", terms...)
}

// runsOn returns the entry, and the matrix that it reads, if any.
func (g *generator) runsOn() []string {
	if name, found := g.alias("runs-on"); found {
		return []string{"runs-on: *" + name + g.trailer()}
	}
	label := g.pick("label", "ubuntu-latest", "ubuntu-24.04-arm", "windows-latest")
	switch g.pick("form", "label", "label", "label", "expression", "matrix", "include", "template", "one", "list", "group") {
	case "expression":
		return []string{"runs-on: " + g.scalar("${{ github.event_name == 'push' && '"+label+"' || 'macos-latest' }}")}
	case "matrix":
		return []string{"runs-on: " + g.scalar("${{matrix.os}}"), "strategy: {matrix: {node: [22, 24], os: [ubuntu-latest, macos-latest]}}"}
	case "include":
		return []string{"runs-on: " + g.scalar("${{ matrix.os || 'ubuntu-latest' }}"), "strategy: {matrix: {include: [{os: macos-latest}, {node: 24}]}}"}
	case "template":
		return []string{"runs-on: " + g.scalar("${{ matrix.system }}-latest"), "strategy: {matrix: {system: [ubuntu, macos]}}"}
	case "one":
		return []string{"runs-on: [" + label + "]" + g.trailer()}
	case "list":
		return []string{"runs-on:" + g.list([]string{"self-hosted", "linux"})}
	case "group":
		return []string{"runs-on: {group: heavy, labels: " + label + "}"}
	default:
		return []string{"runs-on:" + g.maybeAnchor("runs-on") + " " + g.scalar(label)}
	}
}
