package convert

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"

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
	action := ""
	if steps := j.steps(); len(steps) > 0 {
		action = yamltext.Text(steps[0], "uses")
	}
	return checksum(strings.Replace(strings.Join(scalarsIn(j.node), "\n"), action, "", 1))
}

func checksum(text string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text)))
}
