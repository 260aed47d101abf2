package main

import (
	"io"
	"os"
	"strings"
	"testing"

	"millrace/examples"
	"millrace/tests/rig"
)

func TestDemoShowsItsScriptAndLeavesNothing(t *testing.T) {
	m, temporary := rig.StartMillrace(t), t.TempDir()
	cmd := m.Command("demo")
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	got := run(t, cmd)
	if got.status != 0 || got.stderr != "" {
		t.Fatalf("%+v", got)
	}
	for want := range strings.Lines(examples.Demo + "2   3  oats          7\n" + "4  barley        25\n" + "has the same 3 rows as shop.dbo.orders.\n" + " serve\n") {
		if !strings.Contains(got.stdout, want) {
			t.Errorf("the output lacks %q:\n%s", want, got.stdout)
		}
	}
	equal(t, len(must(os.ReadDir(temporary))), 0)

	// As its last lines promise, the script also runs on an instance that lasts.
	equal(t, run(t, m.Command("sql", "-f", "../../examples/demo.sql")).status, 0)
}

func TestDemoFailsIfTheTablesDiffer(t *testing.T) {
	err := demo(t.Context(), examples.Demo+"UPDATE warehouse.dbo.orders SET quantity = 0 WHERE id = 3;\n", io.Discard)
	if err == nil || !strings.Contains(err.Error(), "differs from") {
		t.Errorf("got %v", err)
	}
}
