package changelog

import (
	"errors"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"millrace/engine/change"
)

func stored(l *Log, key []byte) []byte {
	value, closer, err := l.db.Get(key)
	defer must(closer, err).Close()
	return slices.Clone(value)
}

// oneTxn is a log with one transaction, the keys that hold it, and a function that reads it.
func oneTxn(t *testing.T) (l *Log, keys [][]byte, read func() error) {
	l = pinnedLog(t, vfs.NewMem())
	start := l.Head().LSN
	at := place{lsn: commit(t, openWriter(t, l), 10, note("a"), note("b"))}
	return l, [][]byte{l.keys.segment(at), l.keys.block(notes.ID, at)}, func() error {
		_, err := drain(l.Read(start, everyTable), at.lsn)
		return err
	}
}

// isLoss takes in ErrOutOfReach, since a segment whose index is lost looks like one that was freed.
func isLoss(err error) bool { return change.Damaged.Matches(err) || errors.Is(err, ErrOutOfReach) }

func TestANewerBlockFormatIsRefused(t *testing.T) {
	l, keys, read := oneTxn(t)
	for _, key := range keys {
		good := stored(l, key)
		check(t, l.db.Set(key, append([]byte{blockFormat + 1}, good[1:]...), pebble.NoSync))
		equal(t, change.NewerFormat.Matches(read()), true)
		check(t, l.db.Set(key, good, pebble.NoSync))
		check(t, read())
	}
}

func TestWhatIsCutShortOrMissingIsDamage(t *testing.T) {
	l, keys, read := oneTxn(t)
	for _, key := range append(keys, l.keys.numbered(definitionKey, 1)) {
		good := stored(l, key)
		for size := range good {
			check(t, l.db.Set(key, good[:size], pebble.NoSync))
			if err := read(); !change.Damaged.Matches(err) {
				t.Fatalf("%q cut to %d bytes gave %v", key, size, err)
			}
		}
		check(t, l.db.Delete(key, pebble.NoSync))
		if err := read(); !isLoss(err) {
			t.Fatalf("without %q, got %v", key, err)
		}
		check(t, l.db.Set(key, good, pebble.NoSync))
	}

	check(t, l.db.Set(l.keys.of(headKey), []byte("{"), pebble.NoSync))
	_, err := Open(l.db, logID)
	equal(t, change.Damaged.Matches(err), true)
}

// The store's checksums catch a changed byte. Should one get past them, it must not end the server.
func TestAChangedByteGivesRowsOrAKnownError(t *testing.T) {
	l, keys, read := oneTxn(t)
	for _, key := range keys {
		good := stored(l, key)
		for i := range good {
			for _, b := range []byte{0, 1, 2, 3, 0x7f, 0x80, 0xff} {
				check(t, l.db.Set(key, slices.Replace(slices.Clone(good), i, i+1, b), pebble.NoSync))
				if err := read(); err != nil && !isLoss(err) && !change.NewerFormat.Matches(err) {
					t.Errorf("byte %d of %q as %#x gave %v", i, key, b, err)
				}
			}
		}
		check(t, l.db.Set(key, good, pebble.NoSync))
	}
}
