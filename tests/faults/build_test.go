package faults

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// edit is a change to one of the server's files, for one build.
type edit struct{ file, from, to string }

// buildFaulty builds the server with a faulty disk, and some edits. The checkout stays as it is.
func buildFaulty(t *testing.T, edits ...edit) (binary string) {
	t.Helper()
	root, err := filepath.Abs("../..")
	must(t, err)
	dir := t.TempDir()
	replaced := map[string]string{filepath.Join(root, "catalog/disk.go"): filepath.Join(root, "tests/faults/testdata/disk.go")}
	for _, e := range append(edits, edit{"catalog/store.go", "vfs.Default", "faultyDisk{vfs.Default, s.dir}"}) {
		text, err := os.ReadFile(filepath.Join(root, e.file))
		if must(t, err); !strings.Contains(string(text), e.from) {
			t.Fatalf("%s no longer has %q", e.file, e.from)
		}
		edited := filepath.Join(dir, filepath.Base(e.file))
		must(t, os.WriteFile(edited, []byte(strings.ReplaceAll(string(text), e.from, e.to)), 0o600))
		replaced[filepath.Join(root, e.file)] = edited
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	binary = filepath.Join(dir, "millrace")
	build := exec.Command("go", "build", "-tags", "gms_pure_go", "-overlay", filepath.Join(dir, "overlay.json"), "-o", binary, "millrace/cmd/millrace")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}
