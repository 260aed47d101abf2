package procs

import (
	"flag"
	"os"
	"testing"

	"millrace/engine"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the reference page")

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../docs/reference.md"
	want := New(new(engine.Engine)).Reference()
	if *rewrite {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v). Run: make docs", path, err)
	}
}
