package kafka

import (
	"strings"
	"testing"

	"millrace/engine/change"
)

func TestURLs(t *testing.T) {
	for typed, want := range map[string]string{
		"kafka://one": "kafka://one",
		" KAFKA://one:9092, two:9093,[::1]:9094/\r\n":    "kafka://one:9092,two:9093,[::1]:9094",
		"kafka://me:p%40ss@one?sasl=PLAIN&schemas=False": "kafka://me@one?sasl=PLAIN&schemas=False",
		"kafka://me:p@ss@one":                            "kafka://me@one",
		"kafka://me@one?password=p%40ss&partitions=3":    "kafka://me@one?partitions=3",
	} {
		if a, err := parseAddress(typed); err != nil || a.shown != want {
			t.Errorf("%q is shown as %q, and not %q: %v", typed, a.shown, want, err)
		}
	}
	for _, typed := range []string{
		"kafka://", "kafka://one/topic", "kafka://me:se/cret@one", "kafka://me:se#cret@one", "kafka://me:secret", "kafka://me:1?cret@one", "kafka://one?secret",
		"kafka://one?partitions=0", "kafka://one?replication_factor=x", "kafka://one?schemas=no", "kafka://one?compression=zip",
		"kafka://one?sslmode=prefer", "kafka://one?sslrootcert=ca.pem", "kafka://one?sslcert=me.pem", "kafka://:secret@one", "kafka://one?sasl=plain",
	} {
		if _, err := parseAddress(typed); !change.InvalidArgument.Matches(err) || strings.Contains(err.Error(), "cret") {
			t.Errorf("%q: %v", typed, err)
		}
	}
}
