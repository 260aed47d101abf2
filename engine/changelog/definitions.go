package changelog

import (
	"errors"
	"reflect"

	"github.com/cockroachdb/pebble/v2"

	"millrace/engine/change"
)

// tracked is the stored form of what the source last told of a table.
type tracked struct {
	Definition uint64 `json:"definition"`
	Notes      []byte `json:"notes"`
	table      *change.Table
}

func (l *Log) loadTracked() (tables map[change.TableID]tracked, err error) {
	it, err := l.db.NewIter(&pebble.IterOptions{LowerBound: l.keys.of(trackedKey), UpperBound: l.keys.of(trackedKey + 1)})
	if err != nil {
		return nil, err
	}
	defer closeIter(it, &err)
	tables = map[change.TableID]tracked{}
	for it.First(); it.Valid(); it.Next() {
		var t tracked
		if err := decodeJSON(it.Value(), &t); err != nil {
			return nil, err
		}
		if t.table, err = l.definition(t.Definition); err != nil {
			return nil, err
		}
		tables[t.table.ID] = t
	}
	return tables, nil
}

func (l *Log) definition(number uint64) (*change.Table, error) {
	table := new(change.Table)
	err := load(l.db, l.keys.numbered(definitionKey, number), table)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, damaged("a table definition is missing")
	}
	return table, err
}

func sameDefinition(a, b change.Table) bool {
	a.Lapse, b.Lapse, a.Fills, b.Fills = nil, nil, nil, nil
	return reflect.DeepEqual(a, b)
}

// definitions remembers the table definitions that a reader has met.
type definitions struct {
	log   *Log
	known map[uint64]*change.Table
}

func newDefinitions(l *Log) definitions { return definitions{l, map[uint64]*change.Table{}} }

func (d definitions) definition(number uint64) (*change.Table, error) {
	if table, ok := d.known[number]; ok {
		return table, nil
	}
	table, err := d.log.definition(number)
	if err == nil {
		d.known[number] = table
	}
	return table, err
}
