package configfile

import "strings"

// closest returns the known name that a mistyped one most likely stands for, or "" if none is near.
func closest(typed string, known []string) (meant string) {
	const longestTyped = 64
	if len(typed) < 2 || len(typed) > longestTyped {
		return ""
	}

	best := len(typed)/3 + 1
	for _, name := range known {
		if distance := editDistance(typed, name); distance <= best && (distance < best || meant == "") {
			best = distance
			meant = name
		}
	}
	for _, name := range known {
		if meant == "" && strings.Contains(name, typed) {
			meant = name
		}
	}
	return meant
}

// editDistance is Levenshtein's, in bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
