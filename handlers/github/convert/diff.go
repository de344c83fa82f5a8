package convert

import (
	"fmt"

	"github.com/hexops/gotextdiff"
	"github.com/hexops/gotextdiff/myers"
)

// Diff returns a change to a file as a unified diff, which git apply and patch -p1 read.
func Diff(path, before, after string) string {
	return fmt.Sprint(gotextdiff.ToUnified("a/"+path, "b/"+path, before, myers.ComputeEdits("", before, after)))
}
