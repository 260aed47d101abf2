package catalog

import (
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"
)

func TestSweepLeavesOnlyWhatADatastoreOwns(t *testing.T) {
	c := open(t, vfs.NewMem())
	kept := uuid.UUID{2}
	check(t, c.Update(func(s *State) error { return s.AddDatastore(Datastore{ID: kept, Name: "shop"}) }))
	survives := map[string]bool{}
	for _, kind := range []byte{LogKeys, DatabaseKeys, RegistryKeys} {
		for _, id := range []uuid.UUID{{1}, kept, {3}} {
			for _, rest := range []string{"", "row"} {
				key := string(kind) + string(id[:]) + rest
				survives[key] = id == kept
				check(t, c.db.Set([]byte(key), nil, pebble.NoSync))
			}
		}
	}
	check(t, c.Sweep())
	for key, want := range survives {
		_, closer, err := c.db.Get([]byte(key))
		if err == nil {
			check(t, closer.Close())
		}
		equal(t, err == nil, want)
	}
}
