//go:build slow

package faults

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// The suite is worth something only if it fails a server that breaks an invariant.
func TestTheSuiteCatchesBrokenInvariants(t *testing.T) {
	for name, c := range map[string]struct {
		edit
		fault, symptom string
	}{
		"what is not durable is acknowledged": {edit{"engine/changelog/flusher.go", "Sync: !s.open", "Sync: false"}, "kill", "did not get over it"},
		"the bookmark commits after the rows": {
			edit{"engine/replicate/batch.go", "b.commit(ctx, w, next)", "cmp.Or(b.commit(ctx, w, b.bookmark), b.commit(ctx, b.writer, past(b.bookmark, b.txn)))"},
			"lose a reply", "books are out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := exec.Command(os.Args[0], "-test.run", "TestFaults/postgres_to_postgres", "-faults", "200", "-only", c.fault, "-binary", buildFaulty(t, c.edit)).CombinedOutput()
			if err == nil || !regexp.MustCompile(c.symptom).Match(out) {
				t.Fatalf("the suite should fail with %q, and gave %v:\n%.3000s", c.symptom, err, out)
			}
		})
	}
}
