package cdc_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// Most of the examples name things that this instance lacks, so they may fail, but not on how they are written.
func TestEveryExampleOfTheReferenceIsAWellFormedCall(t *testing.T) {
	t.Parallel()
	s := embeddedShop(t)
	s.Exec(`SET dialect = 'tsql'`)
	malformed := []int{102, 119, 201, 2812, 8114, 8143, 8144, 8145, 8146, 50005}
	for _, object := range s.cells(`EXEC sp_help`, 0, 1) {
		name, isProcedure := strings.CutPrefix(object, "procedure|")
		if !isProcedure {
			continue
		}
		help := s.cells(`EXEC sp_help `+name, 4)
		example := strings.ReplaceAll(help[len(help)-1], "postgres://", "nowhere://") // so that it reaches for no server
		_, err := s.Try(example)
		if raised, ok := errors.AsType[*rig.Error](err); example == "" || err != nil && (!ok || slices.Contains(malformed, raised.Number)) {
			t.Errorf("the example of %s, %q, gave %v", name, example, err)
		}
	}
}
