package datastore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/engine/change"
)

func TestPasswordFilesAsEditorsSaveThem(t *testing.T) {
	for text, want := range map[string]string{
		"pä ss":                    "pä ss",
		"pä ss\n\n":                "pä ss",
		"\uFEFFpä ss\r\n":          "pä ss",
		"\xff\xfep\x00w\x00":       "",
		"p\xe4ss":                  "",
		"user\npassword\n":         "",
		"\n":                       "",
		strings.Repeat("x", 1<<20): "",
	} {
		path := filepath.Join(t.TempDir(), "password")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := readPassword(path); got != want || change.LoginRefused.Matches(err) != (want == "") {
			t.Errorf("%.20q: got %q (%v), want %q", text, got, err, want)
		}
	}
}
