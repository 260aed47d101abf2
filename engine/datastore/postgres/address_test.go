package postgres

import (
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
