package changelog

import (
	"encoding/hex"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"millrace/engine/change"
	"millrace/engine/datastore"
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

// Earlier releases will read these bytes as format 1. Whoever changes them must raise blockFormat.
func TestTheBytesOfFormat1(t *testing.T) {
	l := pinnedLog(t, vfs.NewMem())
	w, wide := openWriter(t, l), table(5, 2)
	w.Begin(change.Txn{Offset: 300, ID: 9, Time: time.UnixMicro(7)})
	check(t, w.Define(datastore.Tracked{Table: wide}))
	check(t, w.Change(change.Change{
		Table: wide, Op: change.Update,
		Old: change.Row{{}, change.ValueOf(nil)}, New: change.Row{change.ValueOf([]byte{}), change.ValueOf([]byte("ab"))},
	}))
	check(t, w.Commit(position(301), later))
	check(t, w.Sync())

	const (
		prefix  = "6c" + "11111111222233334444555555555555"
		segment = "0001" + "0000000000000002" + "0000000000000000"
	)
	for key, want := range map[string]string{
		prefix + "73" + segment:                      "0100" + "01" + "02ac0209070002" + "01" + "050e02",
		prefix + "62" + "0000000000000005" + segment: "01" + "02000501" + "02010201" + "0001" + "02046162",
	} {
		equal(t, hex.EncodeToString(stored(l, must(hex.DecodeString(key)))), want)
	}
}

func TestANewerBlockFormatIsRefused(t *testing.T) {
	l, keys, read := oneTxn(t)
	for _, key := range keys {
		good := stored(l, key)
		check(t, l.db.Set(key, append([]byte{stubFormat + 1}, good[1:]...), pebble.NoSync))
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
