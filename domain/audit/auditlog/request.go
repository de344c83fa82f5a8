package auditlog

import (
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// AllButSignIns stands for every area but one.
const AllButSignIns audit.Area = "all_but_sign_ins"

const (
	maxTextBytes = 300
	maxTerms     = 12
)

// Request is a search of the log as a caller writes it. Any field may be empty.
type Request struct {
	Areas  string // separated by commas
	Who    string
	Search string
	// From and To are read in the organization's zone. Dates are included at both ends, and a time in To is not.
	From string
	To   string
}

// search is a Request that has been read.
type search struct {
	Filter
	terms   []string // in lowercase
	wording Wording
}

func (r Request) parse(zone *time.Location, wording Wording) (search, error) {
	var problems domain.FieldErrors
	s := search{wording: wording}
	s.Areas = parseAreas(r.Areas, &problems)
	s.Who = strings.Join(parseWords("who", r.Who, &problems), " ")
	s.terms = parseWords("search", strings.ReplaceAll(r.Search, `"`, " "), &problems)
	if len(s.terms) > maxTerms {
		problems.Add("search", "must be at most %d words", maxTerms)
	}
	s.SignInTerms = domain.Map(s.terms, s.signInTerm)

	s.From, _ = parseTime("from", r.From, zone, &problems)
	to, isDate := parseTime("to", r.To, zone, &problems)
	if isDate {
		to = domain.DayOffset(to.In(zone), 1)
	}
	if !to.IsZero() {
		s.Before = &Position{UnixMilli: to.UnixMilli()}
		if !s.From.Before(to) {
			problems.Add("from", "must come before the end of the period")
		}
	}
	return s, problems.Err()
}

// parseAreas also takes an area as the page writes it, such as Sign-ins.
func parseAreas(text string, problems *domain.FieldErrors) (areas []audit.Area) {
	for name := range strings.SplitSeq(text, ",") {
		name = strings.Join(strings.Fields(strings.ReplaceAll(name, "-", " ")), "_")
		if name == "" {
			continue
		}
		switch area := domain.ParseEnum("area", name, append(slices.Clip(audit.Areas), AllButSignIns), problems); area {
		case "":
			return nil
		case AllButSignIns:
			areas = append(areas, slices.DeleteFunc(slices.Clone(audit.Areas), func(a audit.Area) bool { return a == audit.SignIns })...)
		default:
			areas = append(areas, area)
		}
	}
	slices.Sort(areas)
	return slices.Compact(areas)
}

func parseWords(field, text string, problems *domain.FieldErrors) []string {
	if len(text) > maxTextBytes || !domain.IsValidText(text) {
		problems.Add(field, "must be text of at most %d bytes", maxTextBytes)
		return nil
	}
	return strings.Fields(strings.ToLower(text))
}

// parseTime returns the zero time for text that is empty or wrong.
func parseTime(field, text string, zone *time.Location, problems *domain.FieldErrors) (at time.Time, isDate bool) {
	if strings.TrimSpace(text) == "" {
		return time.Time{}, false
	}
	at, isDate, err := domain.ParseTimeIn(text, zone)
	if err != nil {
		problems.Add(field, "%v", err)
		return time.Time{}, false
	}
	return at, isDate
}
