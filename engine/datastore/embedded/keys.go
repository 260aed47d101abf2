package embedded

import (
	"bytes"
	"encoding/binary"
	"encoding/json"

	"github.com/cockroachdb/pebble/v2"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/datastore/embedded/codec"
	"millrace/engine/datastore/embedded/overlay"
)

// FormatVersion is the layout of a database that this build reads and writes.
const FormatVersion = 1

// After catalog.DatabaseKeys and the database's id, one byte says what a key holds.
// Numbers are eight bytes, big-endian.
const (
	bookmarkKey    byte = 'b' // subscription: a bookmark
	counterKey     byte = 'c' // table: its counters
	formatKey      byte = 'f' // FormatVersion
	ledgerKey      byte = 'h' // the ledger
	logKey         byte = 'l' // offset, part: records
	namesKey       byte = 'n' // the schemas and views
	oldTableKey    byte = 'o' // offset, version: a definition that the log up to that offset may use
	publicationKey byte = 'p' // the publication
	dataKey        byte = 'r' // storage, then a row's key or an index entry's
	tableKey       byte = 't' // table: its definition
	stagedKey      byte = 'x' // storage: it belongs to no commit yet
)

// storage numbers the keys of one table's rows or of one index. A table is emptied or replaced by giving it new ones.
type storage uint64

// keys is what all of a database's keys begin with.
type keys string

func keysOf(id uuid.UUID) keys { return keys(append([]byte{catalog.DatabaseKeys}, id[:]...)) }

func (k keys) of(kind byte, numbers ...uint64) []byte {
	const room = 48 // for what callers append
	key := append(append(make([]byte, 0, len(k)+room), k...), kind)
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// number returns the i-th number of a key that of made.
func (k keys) number(key []byte, i int) uint64 { return binary.BigEndian.Uint64(key[len(k)+1+8*i:]) }

func (k keys) all(kind byte) overlay.Span {
	return overlay.Span{Start: k.of(kind), End: k.of(kind + 1)}
}

func (k keys) bookmark(subscription uuid.UUID) []byte {
	return append(k.of(bookmarkKey), subscription[:]...)
}

func (k keys) data(s storage, key []byte) []byte { return append(k.of(dataKey, uint64(s)), key...) }

func (k keys) storage(s storage) overlay.Span {
	return overlay.Span{Start: k.data(s, nil), End: k.data(s+1, nil)}
}

// beginning returns the span of a storage's keys that begin with whole parts.
func (k keys) beginning(s storage, parts []byte) overlay.Span {
	start := k.data(s, parts)
	return overlay.Span{Start: start, End: append(bytes.Clone(start), codec.Beyond)}
}

// load leaves into as it is if there is no such key.
func load[T any](from pebble.Reader, key []byte, into *T) error {
	data, err := overlay.Get(from, key)
	if data == nil {
		return err
	}
	return decode(data, into)
}

func decode[T any](data []byte, into *T) error {
	if json.Unmarshal(data, into) != nil {
		return codec.ErrDamaged
	}
	return nil
}

func save[T any](batch *pebble.Batch, key []byte, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return batch.Set(key, data, nil)
}

func erase(batch *pebble.Batch, span overlay.Span) error {
	return batch.DeleteRange(span.Start, span.End, nil)
}

// each visits a span's entries until visit returns false or an error.
func each(view *overlay.View, span overlay.Span, visit func(key, value []byte) (bool, error)) error {
	cursor, err := view.Scan(span, false)
	if err != nil {
		return err
	}
	defer cursor.Close()
	for {
		key, value, err := cursor.Next()
		if key == nil || err != nil {
			return err
		}
		if more, err := visit(key, value); !more || err != nil {
			return err
		}
	}
}
