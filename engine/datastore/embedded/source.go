package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/datastore/embedded/overlay"
)

// publication says what is logged. It is never changed once shared.
type publication struct {
	// Pin is empty while nothing is. Positions carry it, which tells those of an earlier pin apart.
	Pin string `json:"pin,omitzero"`
	// Tables is sorted.
	Tables []change.TableID `json:"tables,omitzero"`
}

func (p *publication) pinned() bool { return p.Pin != "" }

func (p *publication) has(table change.TableID) bool {
	_, found := slices.BinarySearch(p.Tables, table)
	return found
}

// keeping returns p itself if every table is kept.
func (p *publication) keeping(keep func(change.TableID) bool) *publication {
	kept := slices.DeleteFunc(slices.Clone(p.Tables), func(id change.TableID) bool { return !keep(id) })
	if len(kept) == len(p.Tables) {
		return p
	}
	return &publication{p.Pin, kept}
}

func (p *publication) position(offset change.Offset) change.Position {
	return change.Position{Offset: offset, Resume: []byte(p.Pin)}
}

func errDropped(table change.TableID) error {
	return change.DefinitionChanged.Errorf("the table with id %d has been dropped", table).Hintf("Unmap it, or name a table that exists.")
}

// Publish implements datastore.Source. A transaction that is open has its changes logged too.
func (d *Database) Publish(_ context.Context, tables []change.TableID, _ datastore.Notify) error {
	return d.commit(func(_ *pebble.Batch, next *head) error {
		all := slices.Clone(next.publication.Tables)
		for _, id := range tables {
			if next.defs.tables[id] == nil {
				return errDropped(id)
			}
			if i, found := slices.BinarySearch(all, id); !found {
				all = slices.Insert(all, i, id)
			}
		}
		if len(all) > len(next.publication.Tables) {
			next.publication = &publication{next.publication.Pin, all}
		}
		return nil
	})
}

// PublishWhole implements datastore.Source. Before images are always whole.
// A table that is gone is passed over, since its capture instances last until a scan has reached the drop.
func (d *Database) PublishWhole(ctx context.Context, tables []change.TableID, notify datastore.Notify) error {
	h, err := d.latest()
	if err != nil {
		return err
	}
	return d.Publish(ctx, slices.DeleteFunc(slices.Clone(tables), func(id change.TableID) bool { return h.defs.tables[id] == nil }), notify)
}

// Retain implements datastore.Source.
func (d *Database) Retain(_ context.Context, tables, whole []change.TableID, _ datastore.Notify) error {
	return d.commit(func(_ *pebble.Batch, next *head) error {
		next.publication = next.publication.keeping(func(id change.TableID) bool {
			return slices.Contains(tables, id) || slices.Contains(whole, id)
		})
		return nil
	})
}

// UseText implements datastore.Source. Values are always text.
func (d *Database) UseText(bool) {}

// Release implements datastore.Source.
func (d *Database) Release(context.Context, datastore.Notify) error {
	return d.commit(func(batch *pebble.Batch, next *head) error {
		if !next.publication.pinned() && len(next.publication.Tables) == 0 {
			return nil
		}
		return d.restartLog(batch, next, new(publication))
	})
}

// Leftovers implements datastore.Source.
func (d *Database) Leftovers() string { return "Nothing is left outside the instance." }

// Pin implements datastore.Source.
func (d *Database) Pin(context.Context, datastore.Notify) (at change.Position, err error) {
	err = d.commit(func(batch *pebble.Batch, next *head) error {
		err := d.restartLog(batch, next, &publication{rand.Text(), next.publication.Tables})
		at = next.publication.position(next.Next)
		return err
	})
	return at, err
}

func (d *Database) restartLog(batch *pebble.Batch, next *head, p *publication) error {
	next.publication = p
	next.Next++
	return d.eraseLog(batch, next, next.Next)
}

// Mark implements datastore.Source.
func (d *Database) Mark(_ context.Context, token string) error {
	return d.commit(func(batch *pebble.Batch, next *head) error {
		var records []record
		for _, id := range next.publication.Tables {
			records = append(records, record{kind: publishedRecord, table: next.defs.tables[id]})
		}
		return d.log(batch, next, append(records, record{kind: markerRecord, first: []byte(token)}))
	})
}

// Retained implements datastore.Source.
func (d *Database) Retained(context.Context) (size int64, err error) {
	h, snapshot, err := d.freeze()
	if err != nil {
		return 0, err
	}
	defer snapshot.Release()
	first, err := overlay.Get(snapshot, d.keys.of(logKey, uint64(h.Floor), 0))
	if first == nil || h.Floor == h.Next {
		return 0, err
	}
	begin, _, err := cutRecord(first)
	return int64(h.Logged - begin.version), err
}

// Types implements datastore.Source. There are no user-defined types.
func (d *Database) Types(context.Context, []change.TableID) ([]datastore.UserType, error) {
	return nil, nil
}

// Sizes implements datastore.Source, from a table's count and its first rows.
func (d *Database) Sizes(_ context.Context, tables []change.TableID) (map[change.TableID]datastore.Size, error) {
	const sample = 200
	h, snapshot, err := d.freeze()
	if err != nil {
		return nil, err
	}
	defer snapshot.Release()
	sizes, now := map[change.TableID]datastore.Size{}, state{View: overlay.View{Base: snapshot}}
	for _, id := range tables {
		t := h.defs.tables[id]
		if t == nil {
			continue
		}
		var seen datastore.Size
		count, err := now.countersOf(d.keys, id)
		if err := errors.Join(err, each(&now.View, d.keys.storage(t.Primary.Storage), func(_, data []byte) (bool, error) {
			seen.Rows, seen.Bytes = seen.Rows+1, seen.Bytes+int64(len(data))
			return seen.Rows < sample, nil
		})); err != nil {
			return nil, err
		}
		sizes[id] = datastore.Size{Rows: count.Rows, Bytes: seen.Bytes * count.Rows / max(seen.Rows, 1)}
	}
	return sizes, nil
}
