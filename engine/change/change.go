package change

import (
	"bytes"
	"slices"
)

// State says whether a Value holds anything.
type State uint8

// The numbers are stored. A value is absent when the source did not send it, such as an unchanged TOAST value
// or a column outside a key-only before image. That is not NULL.
const (
	Absent State = iota
	Null
	Present
)

// Value is one cell, as the exact bytes that the source sent in its column's Encoding.
type Value struct {
	Data  []byte `json:"data,omitzero"`
	State State  `json:"state"`
}

// ValueOf returns a present value, or NULL for nil.
func ValueOf(data []byte) Value {
	if data == nil {
		return Value{State: Null}
	}
	return Value{data, Present}
}

// Same reports whether two values are identical, which is stricter than SQL's equality.
func (v Value) Same(other Value) bool {
	return v.State == other.State && bytes.Equal(v.Data, other.Data)
}

// Row has a value for each column of its table.
type Row []Value

// Clone returns a row that shares nothing with r.
func (r Row) Clone() Row {
	clone, data := make(Row, len(r)), make([]byte, 0, r.Size())
	for i, v := range r {
		if clone[i].State = v.State; v.State == Present {
			data = append(data, v.Data...)
			clone[i].Data = data[len(data)-len(v.Data) : len(data) : len(data)]
		}
	}
	return clone
}

// Partial reports whether a value is absent.
func (r Row) Partial() bool {
	return slices.ContainsFunc(r, func(v Value) bool { return v.State == Absent })
}

// Fill replaces r's absent values by those of an earlier image of the row.
func (r Row) Fill(earlier Row) {
	for i := range r {
		if r[i].State == Absent {
			r[i] = earlier[i]
		}
	}
}

// Filled is Fill for a row that must not change. Either may be nil, and it returns r itself if there is nothing to do.
func (r Row) Filled(earlier Row) Row {
	if earlier != nil && r.Partial() {
		r = slices.Clone(r)
		r.Fill(earlier)
	}
	return r
}

// Size returns the bytes that the row's values hold.
func (r Row) Size() int {
	size := 0
	for _, v := range r {
		size += len(v.Data)
	}
	return size
}

// Op is the kind of a change. The numbers are stored in the change log.
type Op uint8

// The kinds of change.
const (
	Insert   Op = 1
	Update   Op = 2
	Delete   Op = 3
	Truncate Op = 4
	// Define marks the place where Table became the table's definition.
	Define Op = 5
	// Action stands for what one of the table's Cascades did to all the rows that have Old's values, which are those
	// of its columns. They were given New's values, or deleted if those are all absent. There may have been no such rows.
	Action Op = 6
)

func (op Op) String() string {
	return [...]string{Insert: "insert", Update: "update", Delete: "delete", Truncate: "truncate", Define: "define", Action: "action"}[op]
}

// HasOld reports whether a change of this kind has a before image.
func (op Op) HasOld() bool { return op == Update || op == Delete || op == Action }

// HasNew reports whether a change of this kind has an after image.
func (op Op) HasNew() bool { return op == Insert || op == Update || op == Action }

// Change is one thing that happened to one table.
type Change struct {
	// Table is the definition of the change's own time.
	Table    *Table
	Op       Op
	Old, New Row
}
