package cistore

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"

	"autopilot/domain/ci/routing"
)

// resultList is a history's results in a column: six whole numbers for each, all separated by spaces. A routing call reads
// over a thousand of them, and as JSON they took a third of its time.
type resultList []routing.Result

const numbersPerResult = 6

func (list resultList) Value() (driver.Value, error) {
	var text []byte
	for _, r := range list {
		text = fmt.Appendf(text, "%d %s %d %d %d %d ", r.JobID, r.RunID, r.Attempt, r.Outcome, r.AtMS, r.RunMS)
	}
	return string(text), nil
}

func (list *resultList) Scan(source any) error {
	var text sql.NullString
	if err := text.Scan(source); err != nil {
		return err
	}

	fields := strings.Fields(text.String)
	*list = make(resultList, 0, len(fields)/numbersPerResult)
	for ; len(fields) >= numbersPerResult; fields = fields[numbersPerResult:] {
		var n [numbersPerResult]int64
		for i := range n {
			var err error
			if n[i], err = strconv.ParseInt(fields[i], 10, 64); err != nil {
				return err
			}
		}
		result := routing.Result{JobID: n[0], RunID: fields[1], Attempt: int(n[2]), Outcome: routing.Outcome(n[3]), AtMS: n[4], RunMS: n[5]}
		*list = append(*list, result)
	}
	return nil
}
