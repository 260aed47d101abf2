package postgres

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"millrace/engine/change"
)

// maxListedValues bounds a VALUES list. The protocol allows 65,535 parameters, but parsing gains nothing past this.
const maxListedValues = 2000

// maxInputs is near the 1,664 columns that a query can have. Past it, an update sends only what it changed.
const maxInputs = 1600

// statement applies some changes of one kind to one table. It reads them from a relation v, which
// is unnest of one array for each input, or a VALUES list: for a single row, and where a column
// is itself an array or a composite.
type statement struct {
	sql string
	// counting, if set, is the same, but divides by zero unless it affects as many rows as a further parameter says.
	counting string
	inputs   []input
	arrays   bool
	// scans is set if no index is sure to find the rows.
	scans bool
	// reusable is set if it is worth preparing.
	reusable bool
}

// input is one column of v.
type input struct {
	column int
	old    bool
}

func (in input) of(c *change.Change) change.Value {
	if in.old {
		return c.Old[in.column]
	}
	return c.New[in.column]
}

// What a statement does with a column.
const (
	unused byte = iota
	written
)

// writes appends, for each column, whether a change writes it. Changes can share a statement if these agree.
func (l *layout) writes(mask []byte, c change.Change) []byte {
	wide := len(l.fields)+cmp.Or(len(l.rows.Identity), len(l.fields)) > maxInputs
	for i := range l.fields {
		switch {
		case c.Op == change.Delete || c.New[i].State == change.Absent:
			mask = append(mask, unused)
		case c.Op == change.Update && (l.fields[i].always || wide || slices.Contains(l.rows.Identity, i)) && c.Old[i].Same(c.New[i]):
			mask = append(mask, unused)
		default:
			mask = append(mask, written)
		}
	}
	return mask
}

// byMask groups changes by what they write. Mostly there is one group, and then nothing is copied.
func (l *layout) byMask(changes []change.Change) map[string][]change.Change {
	groups := map[string][]change.Change{}
	var mask, next []byte
	for len(changes) > 0 {
		mask = l.writes(mask[:0], changes[0])
		n := 1
		for ; n < len(changes); n++ {
			if next = l.writes(next[:0], changes[n]); !bytes.Equal(next, mask) {
				break
			}
		}
		if group, ok := groups[string(mask)]; ok {
			groups[string(mask)] = append(group, changes[:n]...)
		} else {
			groups[string(mask)] = changes[:n:n]
		}
		changes = changes[n:]
	}
	return groups
}

// rowsPerStatement returns how many of n changes one statement can take.
func (l *layout) rowsPerStatement(n int) int {
	if l.fitsArrays() {
		return n
	}
	return min(n, max(1, maxListedValues/(2*len(l.fields)+1)))
}

func (l *layout) fitsArrays() bool {
	return len(l.fields) > 0 && !slices.ContainsFunc(l.fields, func(f field) bool { return f.nested })
}

// statementFor returns the statement for changes that have the same kind and mask.
func (l *layout) statementFor(changes []change.Change, mask []byte) *statement {
	b := builder{layout: l, listed: len(changes), mask: mask}
	if b.arrays = b.listed > 1 && l.fitsArrays(); b.arrays {
		b.listed = 0
	}
	op := changes[0].Op
	if op.HasOld() && len(l.rows.Identity) == 0 {
		b.narrowing = l.narrowing(changes)
	}
	key := append(binary.AppendUvarint([]byte{byte(op)}, uint64(b.listed)), mask...)
	for _, column := range b.narrowing {
		key = binary.AppendUvarint(key, uint64(column))
	}
	if s := l.statements[string(key)]; s != nil {
		return s
	}
	s := &statement{sql: b.build(op), inputs: b.inputs, arrays: b.arrays, scans: op.HasOld() && !l.indexed}
	s.reusable = !s.scans && (b.listed <= 1 || b.listed == l.rowsPerStatement(maxListedValues))
	if !b.nested {
		s.counting = fmt.Sprintf("WITH done AS (%s RETURNING 1) SELECT 1 / (count(*) = $%d::int8)::int FROM done", s.sql, len(b.inputs)*max(b.listed, 1)+1)
	}
	if len(l.statements) >= maxPrepared {
		clear(l.statements)
	}
	l.statements[string(key)] = s
	return s
}

// narrowing picks a few columns by which keyless rows can be sifted before they are compared whole.
func (l *layout) narrowing(changes []change.Change) (columns []int) {
	consider := func(i int) {
		if len(columns) < 3 && l.fields[i].plain && !slices.Contains(columns, i) &&
			!slices.ContainsFunc(changes, func(c change.Change) bool { return c.Old[i].State != change.Present }) {
			columns = append(columns, i)
		}
	}
	for _, i := range l.rows.Key {
		consider(i)
	}
	for i := range l.fields {
		consider(i)
	}
	return columns
}

// parameters returns the statement's parameters, all in binary.
func (s *statement) parameters(changes []change.Change) [][]byte {
	var params [][]byte
	if s.arrays {
		return arrays(s.inputs, changes)
	}
	for i := range changes {
		for _, in := range s.inputs {
			params = append(params, parameter(in.of(&changes[i])))
		}
	}
	return params
}

func parameter(v change.Value) []byte {
	if v.State == change.Present && v.Data == nil {
		return []byte{} // nil would be NULL
	}
	return v.Data
}

// arrays encodes an array for each input. It goes row by row, as that is how the values lie in memory.
func arrays(inputs []input, changes []change.Change) [][]byte {
	// The server takes the element type from the statement unless the header names another built-in one.
	const anyElementType = 0xFFFFFFFF
	header := [...]uint32{1, 1, anyElementType, uint32(len(changes)), 1} // dimensions, has NULLs, type, length, lower bound
	sizes := make([]int, len(inputs))
	for c := range changes {
		for i, in := range inputs {
			sizes[i] += 4 + len(in.of(&changes[c]).Data)
		}
	}
	all := make([][]byte, len(inputs))
	for i := range all {
		all[i] = make([]byte, 0, 4*len(header)+sizes[i])
		for _, n := range header {
			all[i] = binary.BigEndian.AppendUint32(all[i], n)
		}
	}
	for c := range changes {
		for i, in := range inputs {
			all[i] = appendValue(all[i], in.of(&changes[c]))
		}
	}
	return all
}

// appendValue writes a value as arrays and COPY both have it.
func appendValue(b []byte, v change.Value) []byte {
	if v.State != change.Present {
		return binary.BigEndian.AppendUint32(b, 0xFFFFFFFF)
	}
	return append(binary.BigEndian.AppendUint32(b, uint32(len(v.Data))), v.Data...)
}
