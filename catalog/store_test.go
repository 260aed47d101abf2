package catalog

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"millrace/engine/change"
)

func TestAnInstanceHasOneServerAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "instance")
	first := must(OpenStore(dir, slog.Default()))
	equal(t, must(os.Stat(dir)).Mode().Perm(), 0o700)
	_, err := OpenStore(dir, slog.Default())
	refused(t, err, change.InUse, "another server")
	check(t, must(Open(first.DB)).Update(addFinance))
	check(t, first.Close())

	second := must(OpenStore(dir, slog.Default()))
	defer second.Close()
	equal(t, size(must(Open(second.DB)).State()), 4)
}

func TestAnInstanceOfUnknownFormatIsLeftUntouched(t *testing.T) {
	dir := t.TempDir()
	for text, code := range map[string]change.Code{
		fmt.Sprintln(FormatVersion + 1): change.NewerFormat, "": change.Damaged, "0": change.Damaged, "one": change.Damaged,
	} {
		check(t, os.WriteFile(filepath.Join(dir, "format"), []byte(text), 0o600))
		_, err := OpenStore(dir, slog.Default())
		refused(t, err, code, "format version")
		equal(t, string(must(os.ReadFile(filepath.Join(dir, "format")))), text)
		_, err = os.Stat(filepath.Join(dir, "store"))
		equal(t, os.IsNotExist(err), true)
	}
}

func TestAStoreThatCannotBeOpenedSaysWhatToDo(t *testing.T) {
	dir := t.TempDir()
	check(t, must(OpenStore(dir, slog.Default())).Close())
	for _, manifest := range must(filepath.Glob(filepath.Join(dir, "store", "MANIFEST-*"))) {
		check(t, os.Remove(manifest))
	}
	_, err := OpenStore(dir, slog.Default())
	refused(t, err, change.Damaged, "put back a copy")
	_, err = OpenStore(filepath.Join(dir, "format", "below"), slog.Default())
	refused(t, err, change.InvalidArgument, "MILLRACE_HOME")
}
