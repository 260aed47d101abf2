package postgres

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/engine/change"
)

func TestURLsNeverShowTheirPasswords(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://u:secret@h:1/db?sslmode=disable":           "postgres://u@h:1/db?sslmode=disable",
		" postgresql://u:sec%2Fret@h/db\n":                     "postgresql://u@h/db",
		"postgres://u:secret@secret@h/db":                      "postgres://u@h/db",
		"postgres://h/db?user=u&password=secret&sslmode=allow": "postgres://h/db?user=u&sslmode=allow",
		"postgres://u@h/db?pass%77ord=secret":                  "postgres://u@h/db",
		"postgres://u@h/db?password_env=NAME":                  "postgres://u@h/db?password_env=NAME",
		"postgres://u:secret/secret@h/db":                      "",
		"postgres://u:1/secret@h/db":                           "",
		"postgres://u:1?secret@h/db":                           "",
		"postgres://u@h/db&password=secret":                    "",
		"postgres://u:1#secret@h/db":                           "",
		"postgres://u:100%secret@h/db":                         "",
		"postgres://u:secret@h/db?sslmode=sometimes":           "",
		"postgres://u:secret@h/db?password_env=NAME":           "",
	} {
		a, err := parseAddress(url)
		switch {
		case want != "" && (err != nil || a.shown != want):
			t.Errorf("%q: got %q (%v), want %q", url, a.shown, err, want)
		case want == "" && (!change.InvalidArgument.Matches(err) || strings.Contains(err.Error(), "secret")):
			t.Errorf("%q: got %v, want a refusal without the password", url, err)
		}
	}
}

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
