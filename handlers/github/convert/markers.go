package convert

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/handlers/github/convert/yamltext"
)

// Markers are comments above jobs. They are stored in people's repositories, so every later release must read them.
//
// The first names the routing job. Undo works most entries back from what they say, so any other marker is for an entry whose
// spelling would be lost that way. It applies only while the entry has its checksum, so that undo never discards a later edit.
const (
	jobMarker   = "autopilot: the job %s was added by `autopilot ci convert`, and --undo removes it [%s]"
	entryMarker = "autopilot: was %s [%s]"
)

var markerLine = regexp.MustCompile(`[ \t]*# autopilot: (?:the job ([\w-]+) was added by [^\r\n]*|was ("[^\r\n]*")) \[([0-9a-f]{8})\][ \t]*(?:\r\n|\n|\r)`)

var actionVersion = regexp.MustCompile(`@[\w./+-]+`)

// markers is what a converted file's comments record.
type markers struct {
	route         string // empty if the file is not converted
	routeChecksum string
	// originals is the text that some entries had, by the checksum of what they have now.
	originals map[string]string
	lines     []yamltext.Span
}

func readMarkers(text string) markers {
	m := markers{originals: map[string]string{}}
	for _, at := range markerLine.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		m.lines = append(m.lines, yamltext.Span{Start: at[0], End: at[1]})
		if group(1) != "" {
			m.route = group(1)
			m.routeChecksum = group(3)
		} else if original, err := strconv.Unquote(group(2)); err == nil {
			if !strings.Contains(text, "\r") {
				original = strings.ReplaceAll(original, "\r\n", "\n") // Git has changed the file's line ends since
			}
			m.originals[group(3)] = original
		}
	}
	return m
}

// checksumOf ignores white space, which Git and formatters change.
func checksumOf(d *yamltext.Document, e yamltext.Entry) string {
	return checksum(e.Path + strings.Join(strings.Fields(d.Slice(d.EntrySpan(e))), ""))
}

// routingJobChecksum tells whether a person has changed the routing job. It leaves out the action's version, which bots update.
func routingJobChecksum(j *job) string {
	var text strings.Builder
	yamltext.Walk(j.node, func(node *yaml.Node) { text.WriteString(node.Value + "\n") })
	return checksum(actionVersion.ReplaceAllString(text.String(), ""))
}

func checksum(text string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text)))
}
