package mysql

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
)

const registryFormat = 1

// registry is what the instance remembers of a server's tables.
type registry struct {
	store *pebble.DB
	key   []byte
	mu    sync.Mutex
	// edits counts the changes, so that a stream can tell when to look again.
	edits atomic.Uint64
	// last spares decoding every table at each look at one.
	last atomic.Pointer[decoded]
}

// decoded is a register that nobody may change, and the bytes that it came from.
type decoded struct {
	*register
	data []byte
}

// register is a registry's stored form.
type register struct {
	Format int `json:"format"`
	// Pin is empty while nothing is. Positions carry it, which tells those of an earlier pin apart.
	Pin string `json:"pin,omitzero"`
	// Last is the last number given out, as a table's id or a publication's.
	Last   uint64                    `json:"last"`
	Tables map[change.TableID]*entry `json:"tables"`
}

// entry is one table. The stream keeps it up to date while it is published and pinned; otherwise it goes by names.
type entry struct {
	// Table has no columns until it is described.
	Table      *change.Table   `json:"table"`
	LastColumn change.ColumnID `json:"last_column,omitzero"`
	PeriodEnd  string          `json:"period_end,omitzero"`
	// Publication is 0 for a table that is not published. Since is where the stream is to take it up.
	Publication uint64        `json:"publication,omitzero"`
	Since       change.Offset `json:"since,omitzero"`
	// History is set if its past rows are published too.
	History bool `json:"history,omitzero"`
	// Dropped is set once the stream has read that. The entry stays, since a crash may have the stream read it again.
	Dropped bool `json:"dropped,omitzero"`
}

func newRegistry(store *pebble.DB, id uuid.UUID) *registry {
	return &registry{store: store, key: append([]byte{catalog.RegistryKeys}, id[:]...)}
}

func (r *registry) load() (*decoded, error) {
	loaded := &decoded{register: &register{Format: registryFormat, Tables: map[change.TableID]*entry{}}}
	data, closer, err := r.store.Get(r.key)
	if errors.Is(err, pebble.ErrNotFound) {
		return loaded, nil
	} else if err != nil {
		return nil, change.Damaged.Errorf("cannot read the registry of MySQL tables: %v", err)
	}
	defer closer.Close()
	if last := r.last.Load(); last != nil && bytes.Equal(last.data, data) {
		return last, nil
	}
	if err := json.Unmarshal(data, loaded.register); loaded.Format > registryFormat {
		return nil, change.NewerFormat.Errorf("the registry of MySQL tables was written by a newer Millrace").Hintf("Run that release, or a later one.")
	} else if err != nil {
		return nil, change.Damaged.Errorf("the registry of MySQL tables is damaged: %v", err).Hintf("Restore the instance from a backup.")
	}
	loaded.data = bytes.Clone(data)
	r.last.Store(loaded)
	return loaded, nil
}

// read returns a register that is shared, and must not be changed.
func (r *registry) read() (*register, error) {
	loaded, err := r.load()
	if err != nil {
		return nil, err
	}
	return loaded.register, nil
}

// update makes a change durable, if it is one. edit may give an entry another Table, and may not change the one that it has.
func (r *registry) update(edit func(*register)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	before, err := r.load()
	if err != nil {
		return err
	}
	next := *before.register
	next.Tables = make(map[change.TableID]*entry, len(before.Tables))
	for id, e := range before.Tables {
		next.Tables[id] = new(*e)
	}
	edit(&next)
	if next.Pin == before.Pin && next.Last == before.Last && maps.EqualFunc(next.Tables, before.Tables, func(a, b *entry) bool { return *a == *b }) {
		return nil
	}
	after, err := json.Marshal(next)
	if err != nil || bytes.Equal(before.data, after) {
		return err
	}
	defer r.edits.Add(1)
	return r.store.Set(r.key, after, pebble.Sync)
}

func (r *registry) erase() error { return r.store.Delete(r.key, pebble.Sync) }

// streamed reports whether it is for the stream to say what becomes of a table.
func (r *register) streamed(e *entry) bool { return r.Pin != "" && e.Publication != 0 }

// live returns nil for a table that is gone.
func (r *register) live(id change.TableID) *entry {
	if e := r.Tables[id]; e != nil && !e.Dropped {
		return e
	}
	return nil
}

func (r *register) published() []change.TableID {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Tables)), func(id change.TableID) bool { return r.Tables[id].Publication == 0 })
}

// identify returns a relation with the ids of the entry's columns of the same names, and the last id that it used.
func (e *entry) identify(r *relation) (*change.Table, change.ColumnID) {
	t, last := r.Table, e.LastColumn
	t.ID, t.Columns = e.Table.ID, slices.Clone(t.Columns)
	for i, c := range t.Columns {
		if at := columnLike(e.Table, c.Name); at >= 0 {
			t.Columns[i].ID = e.Table.Columns[at].ID
		} else {
			last++
			t.Columns[i].ID = last
		}
	}
	return &t, last
}

func (e *entry) adopt(r *relation) {
	e.Table, e.LastColumn = e.identify(r)
	e.PeriodEnd = r.periodEnd
}

// columnLike finds a column as the server does, without regard to case.
func columnLike(t *change.Table, name string) int {
	return slices.IndexFunc(t.Columns, func(c change.Column) bool { return strings.EqualFold(c.Name, name) })
}
