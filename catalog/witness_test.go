package catalog

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

func TestDamageToWhatWasSyncedIsNeverTakenForATornTail(t *testing.T) {
	// Enough rounds that the later logs are recycled files.
	for _, rounds := range []int{0, 4} {
		dir := t.TempDir()
		store := must(OpenStore(dir, slog.Default()))
		for range rounds {
			check(t, store.DB.Set([]byte("x"), make([]byte, 100<<10), pebble.Sync))
			check(t, store.DB.Flush())
		}
		check(t, must(Open(store.DB)).Update(addFinance))
		check(t, store.DB.Set([]byte("x"), []byte("the last that was synced"), pebble.Sync))
		crashed := func(edit func(wal []byte) []byte) (*Store, error) {
			clone := t.TempDir()
			for os.CopyFS(clone, os.DirFS(dir)) != nil { // Pebble may be deleting an old log
				clone = t.TempDir()
			}
			wal := slices.Max(must(filepath.Glob(filepath.Join(clone, "store", "*.log"))))
			check(t, os.WriteFile(wal, edit(must(os.ReadFile(wal))), 0o600))
			return OpenStore(clone, slog.Default())
		}
		end := func(wal []byte) int { return bytes.Index(wal, []byte("was synced")) + len("was synced") }

		_, err := crashed(func(wal []byte) []byte { return bytes.Replace(wal, []byte("FINANCE"), []byte("FIANCEE"), 1) })
		refused(t, err, change.Damaged, "has changed")
		_, err = crashed(func(wal []byte) []byte { return wal[:end(wal)-1] })
		refused(t, err, change.Damaged, "has changed")
		torn := must(crashed(func(wal []byte) []byte { return append(wal[:end(wal)], "a torn tail, never synced"...) }))
		equal(t, size(must(Open(torn.DB)).State()), 4)
		check(t, torn.Close())

		check(t, store.Close())
		check(t, must(OpenStore(dir, slog.Default())).Close())
	}
}
